"""The sidebar, the menus and the keyboard."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible, QGuiApplication, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QWidget

from showtell.core import settings
from showtell.core.messages import Chat, ChatOptions, Message, Role
from showtell.ui.bin import Bin
from showtell.ui.chat import temporary
from showtell.ui.shell.palette import Palette
from showtell.ui.widgets.basic import Button
from support import PROJECT, made
from support.driving import ASK, catch_up, drop, pause, press, settle, wait
from support.history import chat_of, files_holding


def listed(window):
    chats = window.sidebar.chats
    return [chats.item(row).text() for row in range(chats.count())]


def keys(window, sequence):
    QTest.keySequence(QApplication.focusWidget() or window, QKeySequence(sequence))
    catch_up(window)


def command(window, typed):
    keys(window, "Ctrl+K")
    QTest.keyClicks(window.findChild(Palette).field, typed)
    keys(window, "Return")
    pause(0.02)
    settle(window)


def test_chats_are_pinned_renamed_deleted_and_brought_back_by_keyboard(scripted):
    window, _ = scripted
    for title in ("Older", "Newer"):
        chat_of(window.context.store, "Hi", title=title)
    command(window, "older")
    command(window, "pin")
    keys(window, "F2")
    QTest.keyClicks(QApplication.focusWidget(), "Kept")
    keys(window, "Return")
    wait(lambda: window.context.store.search.find("kept"), 10)
    assert listed(window) == ["Pinned", "Kept", "Today", "Newer"]
    keys(window, "Ctrl+PgDown")
    keys(window, "Ctrl+Shift+Backspace")
    assert listed(window) == ["Pinned", "Kept"]
    keys(window, "Ctrl+Shift+T")
    assert window.chat.chat.title == listed(window)[-1] == "Newer"
    command(window, "delete")
    press(window, "Open the bin")
    press(window, "Empty the bin")
    assert window.context.store.chats.removed()
    press(window, "Delete 1 item for good")
    settle(window)
    assert not window.context.store.chats.removed()


def test_a_double_click_does_not_empty_the_bin(qtbot):
    qtbot.addWidget(parent := QWidget())
    dialog, emptied = Bin(parent, [Chat(title="Letters")]), []
    dialog.emptied.connect(lambda: emptied.append(True))
    dialog.show()
    (button,) = (one for one in dialog.findChildren(Button) if "Empty" in one.text())
    place = button.geometry().center()
    QTest.mouseDClick(dialog.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    assert ("for good" in button.text(), emptied) == (True, [])


def test_a_search_jumps_to_the_hit_even_on_another_branch(scripted):
    window, _ = scripted
    texts = ["word " * 100] * 40
    texts[9] = "Padding.\n\n" * 900 + "🎉 The **Crème** brûlée.\n\n" + "Padding.\n\n" * 900
    chat, messages = chat_of(window.context.store, *texts)
    window.context.store.chats.add(
        chat, Message(chat.id, messages[1].id, Role.USER, ("Another way",))
    )
    keys(window, "Ctrl+F")
    QTest.keyClicks(window.sidebar.search, "creme")
    wait(lambda: window.sidebar.hits.hits)
    keys(window, "Return")
    transcript = window.chat.transcript
    wait(lambda: transcript.is_complete)
    pieces = (piece for view in transcript.views for piece in view.texts[0].views.values())
    ((piece, found),) = [(piece, mark) for piece in pieces for mark in piece.extraSelections()]
    assert found.cursor.selectedText() == "Crème"
    assert 0 < piece.mapTo(transcript, piece.cursorRect(found.cursor).center()).y() < 400


def test_pictures_are_read_for_search_while_the_window_is_idle(scripted, tmp_path):
    window, _ = scripted
    made.page(["The parcel arrives on Friday."]).save(tmp_path / "a.png")
    chat_of(
        window.context.store,
        "",
        files=(window.context.services.add_file(tmp_path / "a.png").attachment,),
    )
    window.maintenance.idle.start(10)
    wait(lambda: window.context.store.search.find("parcel"), 60)


def test_a_temporary_chat_never_touches_the_disk(start, tiny_model, home, tmp_path):
    tiny_model("qwen3vl")
    window, image = start(), QImage(64, 48, QImage.Format.Format_RGB32)
    settle(window)
    before = {path for path in home.rglob("*") if path.is_file()}
    press(window, "Temporary chat")
    page = window.temporary
    page.chat.options = ChatOptions(max_tokens=3)
    image.fill(Qt.GlobalColor.red)
    QGuiApplication.clipboard().setImage(image)
    keys(window, "Ctrl+V")
    drop(window, ASK, made.noise(tmp_path / "secret.png"))
    page.composer.editor.setPlainText("My secret")
    page.save()
    keys(window, "Return")
    wait(lambda: page.last_id)
    settle(window)
    assert len(page.newest(Role.ASSISTANT).given) == 2
    new = {path for path in home.rglob("*") if path.is_file()} - before
    assert {path.suffix for path in new} <= {".log"}
    assert files_holding(home, b"secret") == []
    folder, prefix = temporary._scratch_location()
    press(window, "Forget this chat")
    settle(window)
    assert [file for left in folder.glob(f"{prefix}*") for file in left.iterdir()] == []
    assert listed(window) == ["Your chats will appear here"]


def test_export_backup_and_the_daily_copy_from_the_window(
    scripted, start, home, tmp_path, monkeypatch
):
    window, _ = scripted
    window.open_chat(chat_of(window.context.store, "Hi", "Hello", title="../a/b")[0].id)
    for ask in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(
            QFileDialog, ask, lambda *given: (str(tmp_path / Path(given[2]).name), "")
        )
    command(window, "export web")
    assert "Hello" in (tmp_path / "a b.html").read_text()
    command(window, "back up")
    assert next(tmp_path.glob("Showtell*.zip"))
    window.context.store.safety.renew_copy()
    window.close()
    (home / "showtell.db").write_bytes(b"rubbish" * 999)
    window = start()
    press(window, "Bring it back")
    wait(lambda: "../a/b" in listed(window), 10)


def test_every_key_is_one_commands_and_is_in_the_manual(scripted):
    window, _ = scripted
    actions = window.menus.actions.values()
    every = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(every) == len(set(every))
    manual = "".join(
        (PROJECT / "docs/reference" / page).read_text() for page in ("chat.md", "documents.md")
    )
    table = {a.shortcut().toString() for c, a in window.menus.actions.items() if not c.shown_only}
    assert [key for key in table if key not in manual] == []


def controls(root):
    return [
        widget
        for widget in root.findChildren(QWidget)
        if widget.isVisible()
        and (isinstance(widget, QAbstractButton) or widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
        and not widget.focusProxy()
    ]


def test_every_control_has_a_name_a_place_in_sight_and_a_tab_stop(scripted, tmp_path):
    window, _ = scripted
    file = window.context.services.add_file(made.shape(tmp_path / "a.png")).attachment
    chat, _ = chat_of(window.context.store, "Hi", "```\ncode\n```", files=(file,), thinking="Hm.")
    settings.update(text_percent=130)
    keys(window, "Ctrl+=")
    window.resize(800, 600)
    window.open_chat(chat.id)
    for step in (
        *("chats", "documents", "models", "settings", "chats"),
        *("options for", "open the bin", "Open a.png"),
    ):
        if step.endswith("png"):
            press(window, step)
        else:
            command(window, step)
        root = window.findChild(QDialog) or window
        root.activateWindow()
        wait(root.isActiveWindow, 10)
        wanted, reached = controls(root), set()
        for control in wanted:
            assert QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name), step
            assert control.mapTo(root, QPoint(control.width(), 0)).x() <= root.width(), step
        for _ in range(len(wanted) + 4):
            keys(window, "Tab")
            reached.add(QApplication.focusWidget())
        missed = [c.accessibleName() for c in wanted if c.isEnabled() and c not in reached]
        assert (step, missed, window.width()) == (step, [], 800)
        if root is not window:
            root.close()
            window.activateWindow()
            wait(lambda: window.isActiveWindow() and not window.findChild(QDialog), 10)
