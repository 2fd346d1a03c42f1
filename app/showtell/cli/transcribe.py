"""showtell transcribe"""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from showtell.cli.terminal import Terminal, deliver, destinations
from showtell.engine.client import EngineClient
from showtell.errors import UserError
from showtell.messages import Source
from showtell.models import library


def transcribe(
    files: Annotated[list[Path], Argument(help="Recordings or videos.")],
    model: Annotated[str | None, Option("--model", "-m", help="A model that can hear.")] = None,
    language: Annotated[str, Option(help="Such as en or Spanish; detected if left out.")] = "",
    terms: Annotated[str, Option(help="Names and words to favour.")] = "",
    form: Annotated[Literal["txt", "srt", "vtt", "json"], Option("--format")] = "txt",
    output: Annotated[Path | None, Option("--output", "-o", help="A file or a folder.")] = None,
) -> None:
    """Turn speech into text."""
    from showtell.media.identify import identify
    from showtell.voice import exports, languages
    from showtell.voice.speech import Hints
    from showtell.voice.transcriber import Transcriber

    terminal = Terminal()
    target_of = destinations(files, output, form)
    if len(files) > 1 and form in ("srt", "vtt") and target_of(files[0]) == output:
        raise UserError(f"Each recording needs its own {form} file; name a folder with -o.")
    hints = Hints(languages.code(language), terms)
    together: list[str] = []
    with closing(EngineClient()) as engine, closing((ears := Transcriber(engine)).child):
        for path in files:
            with terminal.going_on():
                source = Source(path, identify(path))
                stretches = ears.lines(source, library.speech_model(model), hints, terminal.job())
                lines = [line for found, _ in stretches for line in found]
                if not lines:
                    terminal.warn(f"{exports.NO_SPEECH} in “{source.attachment.name}”.")
                text, target = exports.FORMATS[form](lines), target_of(path)
                if target != output:
                    deliver(text.encode(), target, terminal)
                elif len(files) > 1 and form == "txt":
                    together.append(f"==> {source.attachment.name} <==\n{text}\n")
                else:
                    together.append(text)
    if together:
        deliver("".join(together).encode(), output, terminal)
    terminal.finish()
