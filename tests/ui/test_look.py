import random

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QTextDocument
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QListWidget, QTextEdit

from showtell.ui import theme
from showtell.ui.chat.text_view import TextView
from support import made
from support.driving import press

REPLY = """# Title

Some **bold** words
on two lines.

1. one

2. two
   - nested

```python
if a < b:

    print("x")
```

| a | b |
|---|---|
| 1 | 2 |

> quoted

---

The end."""


def luminance(colour):
    channels = [
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
        for c in QColor(colour).getRgbF()
    ]
    return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2]


@pytest.mark.parametrize("dark", [False, True])
def test_all_text_has_enough_contrast(dark):
    grounds = ("page", "side", "raised", "soft", "accent_soft", "warning_soft")
    pairs = [(ink, ground) for ink in ("text", "muted", "accent", "warning") for ground in grounds]
    for pair in [*pairs, ("on_accent", "accent"), ("on_accent", "accent_strong")]:
        low, high = sorted(luminance(theme.TOKENS[token][dark]) for token in pair)
        assert (high + 0.05) / (low + 0.05) >= 4.5, pair


def test_the_theme_switches_at_once(start):
    window = start()
    press(window, "Settings")
    box = window.findChild(QComboBox, "theme")
    for choice, expected in (("dark", "#17161d"), ("light", "#ffffff")):
        box.setCurrentIndex(box.findData(choice))
        assert window.grab().toImage().pixelColor(270, 5).name() == expected


def test_every_page_fits_the_smallest_window_and_names_its_controls(start, tiny_model):
    tiny_model("qwen2audio")
    window = start()
    window.resize(800, 600)
    for page in ("Documents", "Models", "Settings", "Chats"):
        press(window, page)
        assert window.centralWidget().minimumSizeHint().width() <= 800, page
        for kind in (QAbstractButton, QComboBox, QLineEdit, QTextEdit, QListWidget):
            for control in (c for c in window.findChildren(kind) if c.isVisible()):
                assert control.accessibleName() or control.text(), (page, control)


def blocks(view):
    block, found = view.document().firstBlock(), []
    while block.isValid():
        marker = block.textList().itemText(block) if block.textList() else ""
        found += [(marker, block.text(), block.blockFormat().headingLevel())] * bool(block.text())
        block = block.next()
    return found


def test_a_streamed_reply_ends_as_one_drawn_at_once(qtbot):
    whole, generator = TextView("whole"), random.Random(0)
    qtbot.addWidget(whole)
    whole.show_markdown(REPLY)
    assert ("", "Title", 1) in blocks(whole)
    assert ("2.", "two", 0) in blocks(whole)
    for _ in range(15):
        streamed = TextView("streamed")
        qtbot.addWidget(streamed)
        for end in [*sorted(generator.sample(range(1, len(REPLY)), 40)), len(REPLY)]:
            streamed.show_markdown(REPLY[:end])
        assert blocks(streamed) == blocks(whole)
        assert streamed.document().size() == whole.document().size()


def test_a_reply_shows_html_as_text_and_loads_no_file(qtbot, tmp_path):
    picture, view = made.shape(tmp_path / "private.png"), TextView("reply")
    qtbot.addWidget(view)
    view.show_markdown(f'<img src="{picture}"> <b>x</b> ![alt]({picture})')
    assert f'<img src="{picture}"> <b>x</b>' in view.toPlainText()
    assert "<img" not in view.toHtml()
    kind = QTextDocument.ResourceType.ImageResource
    assert view.document().resource(kind, QUrl.fromLocalFile(str(picture))).width() == 1
