"""Scores a reading or a transcript against its truth."""

import re
import unicodedata
from collections import Counter

import numpy as np

_KANA_KANJI = "\u3040-\u30ff\u3400-\u9fff"


def words(text, page=False):
    text = unicodedata.normalize("NFKC", text).casefold()
    if page:
        text = re.sub(r"(?<=[^\W\d_])-(?:\s*\n\s*)?(?=[^\W\d_])", "", text)
    return re.findall(f"[{_KANA_KANJI}]|[^\\W_{_KANA_KANJI}]+", text)


def word_f1(found, truth):
    ours, theirs = Counter(words(found, page=True)), Counter(words(truth, page=True))
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)


def edit_distance(a, b):
    b = np.array(list(b), dtype=object)
    steps = np.arange(len(b) + 1)
    row = steps
    for item in a:
        row = np.concatenate([[row[0] + 1], np.minimum(row[1:] + 1, row[:-1] + (b != item))])
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def character_error(found, truth):
    ours, theirs = (" ".join(words(text, page=True)) for text in (found, truth))
    return edit_distance(ours, theirs) / len(theirs)
