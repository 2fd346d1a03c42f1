"""The tray icon and the three keys, and how long Showtell runs with no window."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QGuiApplication, QIcon, QImage, QKeySequence
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from showtell.core import paths, settings
from showtell.ui import intake
from showtell.ui.capture import screen_recording
from showtell.ui.capture.session import Capture
from showtell.ui.desktop import keys
from showtell.ui.desktop.actions import DesktopAction
from showtell.ui.desktop.copying import ScreenCopier
from showtell.ui.desktop.dormancy import Dormancy
from showtell.ui.desktop.toast import Toast
from showtell.ui.shell.destinations import DestinationWindow
from showtell.ui.translation import tr, translate
from showtell.ui.widgets.basic import add_action

if TYPE_CHECKING:
    from showtell.ui.desktop.ask_panel import AskPanel
    from showtell.ui.desktop.dictating import DesktopDictation

MENU_FADE_MS = 250  # or the tray's menu would be in the capture


class Resident(QObject):
    def __init__(self, window: DestinationWindow) -> None:
        super().__init__(window)
        self._window, self._context, self._is_closed = window, window.context, False
        self.toast = Toast()
        self.toast.gone.connect(self._quit_if_done_soon)
        self.copier = ScreenCopier(self._context, self.toast, self._keep_region)
        self.keys = keys.for_this_desktop(self._context.worker)
        self.keys.setParent(self)
        self.keys.pressed.connect(self.run)
        self.dormancy = Dormancy(window, self._context, self._is_in_use)
        self._menu = QMenu()
        self.tray = QSystemTrayIcon(QIcon(str(paths.bundled("resources/icon.svg"))), self)
        self.tray.setToolTip("Showtell")
        self.tray.setContextMenu(self._menu)
        self.tray.activated.connect(self._on_tray_click)
        QGuiApplication.clipboard().dataChanged.connect(self._quit_if_done_soon)
        self.apply_settings()

    @functools.cached_property
    def dictation(self) -> "DesktopDictation":
        from showtell.ui.desktop.dictating import DesktopDictation

        return DesktopDictation(self._window, self.toast, self.keys.type_text)

    @functools.cached_property
    def panel(self) -> "AskPanel":
        from showtell.ui.desktop.ask_panel import AskPanel

        panel = AskPanel(self._window)
        panel.gone.connect(self._quit_if_done_soon)
        return panel

    def apply_settings(self) -> None:
        """Show the tray icon and take the keys, or give both up, as Settings say."""
        chosen, bindings = settings.load(), {}
        self._menu.clear()
        add_action(self._menu, tr("Open Showtell"), self._window.bring_up)
        for action in DesktopAction:
            sequence = QKeySequence(getattr(chosen, action.setting))
            if chosen.stay_in_tray and not sequence.isEmpty():
                bindings[action] = sequence[0]  # type: ignore[index]
            key = sequence.toString(QKeySequence.SequenceFormat.NativeText)
            title = f"{translate(action.title)}\t{key}"
            run = functools.partial(self.run, action)
            add_action(self._menu, title, functools.partial(QTimer.singleShot, MENU_FADE_MS, run))
        self._menu.addSeparator()
        add_action(self._menu, tr("Quit"), self._window.close)
        self.tray.setVisible(chosen.stay_in_tray)
        self.keys.bind(bindings)

    def run(self, action: DesktopAction) -> None:
        self.dormancy.wake()
        if action is DesktopAction.DICTATE:
            self.dictation.toggle()
        elif action is DesktopAction.ASK:
            self._capture(lambda image: self.panel.ask_about(image))
        elif not self._is_dictating:  # whose notice is in use
            self.copier.warm_up()
            self._capture(self.copier.copy)

    def close(self) -> None:
        """Call this after the worker has closed."""
        self._is_closed = True
        self.keys.close()
        self.tray.hide()
        for window in (self.toast, self._menu):
            window.hide()
            window.deleteLater()
        if "dictation" in vars(self):
            self.dictation.close()
        if "panel" in vars(self):
            self.panel.hide()
            self.panel.page.voice.close()
            self.panel.context.close()
            self.panel.deleteLater()

    @property
    def _is_dictating(self) -> bool:
        return "dictation" in vars(self) and self.dictation.recording is not None

    def _capture(self, then: Callable[[QImage], object]) -> None:
        if self._window.findChild(Capture):
            return
        capture = Capture(self._window, self._context.worker, leaves_window=True)
        capture.captured.connect(then)
        capture.failed.connect(self.toast.fail)
        remedy = (tr("Open System Settings"), screen_recording.open_settings)
        capture.permission_missing.connect(
            lambda: self.toast.warn(screen_recording.NOT_ALLOWED, remedy)
        )
        capture.destroyed.connect(self._quit_if_done_soon)
        capture.start()
        if not self._is_dictating and self.toast.isVisible():
            self.toast.hide()

    def _keep_region(self, image: QImage) -> None:
        self._window.bring_up()
        self._window.file_router.route_to_documents(
            [intake.from_image(image, tr("Screen capture"))]
        )

    def _on_tray_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self._window.bring_up()

    def _is_in_use(self) -> bool:
        windows = [self._window, self.toast, *([self.panel] if "panel" in vars(self) else [])]
        is_capturing = self.copier.is_notice_due or bool(self._window.findChild(Capture))
        return is_capturing or any(one.isVisible() for one in windows)

    def _quit_if_done_soon(self) -> None:
        if not self._is_closed:
            QTimer.singleShot(0, self, self._quit_if_done)

    def _quit_if_done(self) -> None:
        """End a run that a command began. On Linux, a copy lasts only as long as its owner."""
        is_linux = QGuiApplication.platformName().startswith(("xcb", "wayland"))
        holds_clipboard = is_linux and QGuiApplication.clipboard().ownsClipboard()
        if not (self._is_in_use() or holds_clipboard or settings.load().stay_in_tray):
            self._window.close()
