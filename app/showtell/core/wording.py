"""Quantities in the user's words, and how words are spaced."""

import re
import unicodedata
from collections.abc import Iterable

from showtell.core.phrases import Phrase, phrase, phrase_n


def is_wide(character: str) -> bool:
    """Whether a character is Chinese or Japanese, which put no space between words or lines."""
    return unicodedata.east_asian_width(character) in "WF" and not "\uac00" <= character <= "\ud7af"


def is_thai(character: str) -> bool:
    return "\u0e01" <= character <= "\u0e4e"


def wraps_without_space(last: str, first: str) -> bool:
    """Whether two lines join with no space between these characters: Chinese, Japanese or Thai."""
    return all(is_wide(one) or is_thai(one) for one in (last, first))


def joined(texts: Iterable[str]) -> str:
    """Join texts with spaces, except between Chinese or Japanese characters."""
    pieces: list[str] = []
    for text in filter(None, texts):
        edge = pieces[-1][-1] + text[0] if pieces else ""
        pieces.append(text if all(map(is_wide, edge)) else " " + text)
    return "".join(pieces)


def format_size(size: float) -> Phrase:
    if size >= 995e6:
        return phrase("{number} GB", number=f"{size / 1e9:.1f}")
    return phrase("{number} MB", number=f"{size / 1e6:.0f}")


def format_duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def format_time_left(seconds: float) -> Phrase:
    if seconds < 55:
        return phrase("about {seconds} s left", seconds=max(5, round(seconds / 5) * 5))
    if seconds < 5400:
        return phrase("about {minutes} min left", minutes=round(seconds / 60))
    return phrase_n("about {count} hour left", "about {count} hours left", round(seconds / 3600))


def format_share(share: float) -> Phrase:
    return phrase("{percent}%", percent=max(int(share * 100), 1))


def natural_key(name: str) -> str:
    """Give the key that sorts "page 2" before "page 10"."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.lower())
