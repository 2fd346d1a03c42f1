"""Results go to stdout, and everything else to stderr."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from showtell import paths
from showtell.errors import UserError, explain
from showtell.jobs import Event, Job, Notice, Progress
from showtell.wording import size_words


class Terminal:
    """A status line that rewrites itself. A log file gets only a download's tenths."""

    def __init__(self) -> None:
        self._shown = ""
        self._logged: object = None
        self._failed = False

    def job(self) -> Job:
        return Job(self.listen)

    def listen(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.warn(event.text)
        elif isinstance(event, Progress):
            share = event.done / event.total if event.total else 0
            line = event.stage + (f" {share:.0%}" if event.total > 1 else "…")
            line += f" of {size_words(event.total)}" if event.in_bytes else ""
            if sys.stderr.isatty():
                print(f"\r{line:{len(self._shown)}}", end="", file=sys.stderr, flush=True)
                self._shown = line
            elif event.in_bytes and self._logged != (tenth := int(share * 10)):
                self._logged = tenth
                print(line, file=sys.stderr)

    def clear(self) -> None:
        if self._shown:
            print(f"\r{'':{len(self._shown)}}\r", end="", file=sys.stderr, flush=True)
            self._shown = ""

    def warn(self, text: str) -> None:
        self.clear()
        print(text, file=sys.stderr)

    def write(self, data: str | bytes) -> None:
        self.clear()
        sys.stdout.buffer.write(data.encode() if isinstance(data, str) else data)
        sys.stdout.buffer.flush()

    @contextmanager
    def going_on(self) -> Iterator[None]:
        """A bad file is named and the batch goes on; `finish` then fails."""
        try:
            yield
        except Exception as error:
            if not (sentence := explain(error)):
                raise
            self.warn(sentence)
            self._failed = True

    def finish(self) -> None:
        self.clear()
        if self._failed:
            raise typer.Exit(1)


def destinations(
    sources: Sequence[Path], output: Path | None, suffix: str
) -> Callable[[Path], Path | None]:
    """Where each source's result goes: stdout, one file, or its own file in a folder."""
    targets: dict[Path, Path | None] = dict.fromkeys(sources, output)
    if output and output.is_dir():
        taken = {source.resolve() for source in sources}
        for source in targets:
            names = (f"{source.stem}{f'-{n}' if n > 1 else ''}.{suffix}" for n in range(1, 10**6))
            free = next(output / name for name in names if (output / name).resolve() not in taken)
            taken.add(free.resolve())
            targets[source] = free
    elif output and not output.parent.is_dir():
        raise UserError(f"The folder “{output.parent}” does not exist; make it, or choose another.")
    elif output and output.exists() and any(s.exists() and s.samefile(output) for s in sources):
        raise UserError(f"“{output}” is one of the files being read; choose another name.")
    return targets.__getitem__


def deliver(data: bytes, target: Path | None, terminal: Terminal) -> None:
    if target is None:
        terminal.write(data)
    elif target.exists() and not target.is_file():  # a pipe or a device must stay one
        target.write_bytes(data)
    else:
        paths.write_atomically(target.resolve(), data)
