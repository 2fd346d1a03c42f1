"""The model's name as a menu, with marks for what it can do."""

import functools

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from showtell.models import library
from showtell.ui.desk import Desk
from showtell.ui.widgets import STRETCH, Button, Glyph, add_action, row


class Header(QWidget):
    models_wanted = Signal()
    options_wanted = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.model_button = Button("", look="quiet").with_menu(self._fill_menu)
        self.model_button.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        self.model_button.setStyleSheet("QPushButton { font-weight: 600; }")
        self.model_button.setMaximumWidth(360)
        self._sees, self._hears = Glyph("eye", size=16), Glyph("ear", size=16)
        self._sees.setToolTip("Can see pictures")
        self._hears.setToolTip("Can hear")
        options = Button("Options for this chat", self.options_wanted.emit, "sliders", "icon")
        self.setLayout(
            row(
                self.model_button, self._sees, self._hears, STRETCH, options, margins=(8, 12, 16, 4)
            )
        )
        desk.models_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        model = self._desk.chat_model()
        self.model_button.become(model.name if model else "Choose a model", "caret-down")
        self._sees.setVisible(bool(model and model.sees))
        self._hears.setVisible(bool(model and model.hears))

    def _fill_menu(self, menu: QMenu) -> None:
        menu.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        chosen = self._desk.chat_model()
        for model in library.installed():
            if not model.is_whisper:
                choose = functools.partial(self._desk.choose, chat_model=model.id)
                add_action(menu, f"{model.name}\t{model.abilities}", choose, model == chosen)
        menu.addSeparator()
        add_action(menu, "Get more models…", self.models_wanted.emit)
