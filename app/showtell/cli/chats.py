"""showtell chats"""

import json
from contextlib import closing
from typing import Annotated

import typer
from typer import Option

from showtell.cli.terminal import Terminal
from showtell.store import Store

app = typer.Typer(help="The history.", rich_markup_mode=None)


@app.command("list")
def list_chats(as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> None:
    """Show the chats, newest first."""
    with closing(Store()) as store:
        chats = store.chats.all()
    if as_json:
        listed = [{"id": chat.id, "title": chat.title} for chat in chats]
        Terminal().write(json.dumps(listed, indent=2, ensure_ascii=False) + "\n")
    else:
        Terminal().write("".join(f"{chat.id}  {chat.title}\n" for chat in chats))
