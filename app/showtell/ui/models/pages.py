"""The welcome page, and the page of all models."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea

from showtell import paths
from showtell.models import library
from showtell.ui.banner import Banner
from showtell.ui.desk import Desk
from showtell.ui.models.card import ModelCard
from showtell.ui.widgets import (
    STRETCH,
    Button,
    clear,
    column,
    frame,
    label,
    reading_column,
    row,
    scrolling,
)


class WelcomePage(QScrollArea):
    reading_wanted = Signal()

    def __init__(self, desk: Desk) -> None:
        from showtell.models import catalog

        super().__init__()
        self._desk = desk
        self.cards = {
            entry.id: ModelCard(desk, entry) for entry in catalog.entries() if entry.welcome
        }
        self.banner = Banner(closable=False)
        logo = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        logo.setPixmap(QIcon(str(paths.bundled("resources/icon.svg"))).pixmap(64))
        promise = "Chat about pictures, read documents and speak your prompts.\n"
        promise += "Choose a model to begin. It runs on this computer, and nothing leaves it."
        heading = column(
            logo,
            label("Welcome to Showtell", "hero", centred=True),
            label(promise, "muted", centred=True),
            spacing=12,
        )
        skip = Button(
            "Or read a document now, with no download", self.reading_wanted.emit, "text-aa", "quiet"
        )
        cards = row(*self.cards.values(), spacing=16)
        layout = column(
            STRETCH, heading, cards, self.banner, row(STRETCH, skip, STRETCH), STRETCH, spacing=24
        )
        scrolling(reading_column(layout, 16, 16), self)
        desk.download_changed.connect(self._offer_the_other)

    def _offer_the_other(self) -> None:
        desk = self._desk
        untried = [card for card in self.cards.values() if card.id not in desk.refusals]
        if untried and len(untried) < len(self.cards) and not desk.downloads:
            other = untried[0]
            self.banner.tell(
                f"You can start with {other.name} instead.",
                (f"Get {other.name}", other.button.click),
            )
        else:
            self.banner.hide()


class ModelsPage(QScrollArea):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._sections = column(spacing=16)
        self.cards: dict[str, ModelCard] = {}
        scrolling(
            reading_column(
                column(label("Models", "hero"), self._sections, STRETCH, spacing=16), 24, 24
            ),
            self,
        )

    def showEvent(self, event: QShowEvent) -> None:
        """Filled anew each time, since the command line may have changed the library."""
        from showtell.models import catalog

        clear(self._sections)
        own = [model for model in library.installed() if not catalog.find(model.id)]
        groups: dict[str, list[catalog.Entry | library.Model]] = {
            "For chatting about pictures": [e for e in catalog.entries() if e.purpose == "chat"],
            "For speech": [e for e in catalog.entries() if e.purpose == "speech"],
            "Your own": list(own),
        }
        self.cards = {}
        for title, models in groups.items():
            grid = QGridLayout()
            grid.setSpacing(16)
            for at, model in enumerate(models):
                self.cards[model.id] = ModelCard(self._desk, model)
                grid.addWidget(self.cards[model.id], *divmod(at, 2))
            for side in (0, 1):
                grid.setColumnStretch(side, 1)
            if models:
                self._sections.addWidget(
                    frame(column(label(title, "strong"), grid, margins=(0, 8, 0, 0)))
                )
