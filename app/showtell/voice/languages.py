"""The languages offered by name. Whisper also takes the codes of its others."""

_LIST = (
    "ar Arabic,bn Bengali,bg Bulgarian,ca Catalan,zh Chinese,hr Croatian,cs Czech,da Danish,"
    "nl Dutch,en English,fi Finnish,fr French,de German,el Greek,he Hebrew,hi Hindi,hu Hungarian,"
    "id Indonesian,it Italian,ja Japanese,ko Korean,ms Malay,no Norwegian,fa Persian,pl Polish,"
    "pt Portuguese,ro Romanian,ru Russian,sr Serbian,sk Slovak,es Spanish,sw Swahili,sv Swedish,"
    "ta Tamil,th Thai,tr Turkish,uk Ukrainian,ur Urdu,vi Vietnamese"
)
NAMES = {entry[:2]: entry[3:] for entry in _LIST.split(",")}


def code(language: str) -> str:
    """From "Spanish", "ES" or "es-MX" to "es"; "" stands for detecting it."""
    wanted = language.strip().lower().replace("_", "-").partition("-")[0]
    by_name = {name.lower(): short for short, name in NAMES.items()} | {"auto": "", "none": ""}
    return by_name.get(wanted, wanted)
