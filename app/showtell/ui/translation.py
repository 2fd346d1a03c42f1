"""Puts the window's text into the user's language. No other front translates."""

import datetime
import gettext
import re
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator
from PySide6.QtGui import QGuiApplication

from showtell.core import paths, settings
from showtell.core.phrases import Argument, Phrase, fill, phrase, phrase_n

DOMAIN = "showtell"
# Those with a catalogue, by their own names.
LANGUAGES = {"en": "English", "de": "Deutsch", "es": "Español", "zh_Hans": "简体中文"}
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+|\d+\.\d+")  # as English writes one
_catalogue = gettext.NullTranslations()
_locale = QLocale("en")
_qt_translator = QTranslator()


def install(folder: Path, languages: list[str]) -> None:
    """Use the first of these languages that is English or has a catalogue in `folder`.

    Qt's own buttons and menus follow it. Call this before any widget is made.
    """
    global _catalogue, _locale
    tags = (tag.replace("-", "_") for tag in languages)
    known = (
        tag for tag in tags if tag.partition("_")[0] == "en" or gettext.find(DOMAIN, folder, [tag])
    )
    language, system = next(known, "en"), QLocale.system()
    _catalogue = gettext.translation(DOMAIN, folder, [language], fallback=True)
    _locale = system if system.language() == QLocale(language).language() else QLocale(language)
    QLocale.setDefault(_locale)
    QCoreApplication.removeTranslator(_qt_translator)
    qt_folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if _catalogue.info() and _qt_translator.load(QLocale(language), "qtbase", "_", qt_folder):
        QCoreApplication.installTranslator(_qt_translator)
    QGuiApplication.setLayoutDirection(_locale.textDirection())


def install_chosen_language() -> None:
    """Use the language of Settings, or else the one that the system's user prefers."""
    chosen = settings.load().window_language
    wanted = [chosen] if chosen in LANGUAGES else QLocale.system().uiLanguages()
    install(paths.bundled("resources") / "locale", wanted)


def locale() -> QLocale:
    """Return the locale that writes dates and numbers: the system's, if it has the language."""
    return _locale


def translate(text: str) -> str:
    """Translate a Phrase and the phrases in it. Any other string is the user's, and stays."""
    if not isinstance(text, Phrase) or not text.template:
        return str(text)
    if text.plural:
        template = _catalogue.ngettext(text.template, text.plural, int(text.arguments["count"]))
    else:
        template = _catalogue.gettext(text.template)
    arguments = {name: _localised(name, value) for name, value in text.arguments.items()}
    return fill(template, arguments, translate)


def _localised(name: str, value: Argument) -> Argument:
    """Write a quantity with the locale's separators. A year or a port is not one."""
    if name == "count" and isinstance(value, int):
        return _locale.toString(value)
    if name in ("number", "limit") and isinstance(value, str) and _NUMBER.fullmatch(value):
        return value.translate(
            {ord("."): _locale.decimalPoint(), ord(","): _locale.groupSeparator()}
        )
    return value


def tr(template: str, /, **arguments: Argument) -> str:
    """Translate a literal template now. A module's constants use `phrase`, to do so when shown."""
    return translate(phrase(template, **arguments))


def tr_n(singular: str, plural: str, count: int, /, **arguments: Argument) -> str:
    """Translate a literal template whose wording depends on a number, which fills {count}."""
    return translate(phrase_n(singular, plural, count, **arguments))


def format_date(day: datetime.date) -> str:
    """Write a date with its month as a word, so that it has one reading."""
    month = locale().monthName(day.month, QLocale.FormatType.ShortFormat)
    if is_month_first():
        return f"{month} {day.day}, {day.year}"
    return tr("{day} {month} {year}", day=day.day, month=month, year=day.year)


def format_speed(factor: float) -> str:
    return tr("{number}×", number=locale().toString(float(factor), "g", 3))


def is_month_first() -> bool:
    """Whether the system writes English dates as in the United States."""
    is_english = _locale.language() == QLocale.Language.English and _locale == QLocale.system()
    return is_english and _locale.dateFormat(QLocale.FormatType.ShortFormat).startswith("M")
