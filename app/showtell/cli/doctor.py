"""showtell doctor"""

import platform
import shutil
import subprocess
import sys
from collections.abc import Callable

from showtell import __version__, computer, paths
from showtell.cli.terminal import Terminal
from showtell.errors import UserError, explain
from showtell.models import library
from showtell.wording import size_words


def doctor() -> None:
    """Show what this computer has and lacks."""
    checks: dict[str, Callable[[], str]] = {
        "Showtell": lambda: f"{__version__} on Python {platform.python_version()}",
        "System": lambda: f"{platform.system()} {platform.release()}, {platform.machine()}",
        "Processor": lambda: f"{computer.threads()} threads for models",
        "Memory": lambda: size_words(computer.memory()),
        "Data": _data,
        "Engine": _engine,
        "Window": lambda: _in_child(
            "from PySide6 import QtCore, QtWidgets; print('Qt', QtCore.qVersion())"
        ),
        "Text reader": lambda: _in_child(
            "from showtell.ocr.fast import FastReader; FastReader(); print('ready')"
        ),
        "Microphone": _microphone,
        "Chat model": lambda: library.chat_model().name,
        "Speech model": lambda: library.speech_model().name,
    }
    terminal = Terminal()
    for name, check in checks.items():
        try:
            found = check()
        except Exception as error:
            found = f"lacking: {explain(error) or error}"
        terminal.write(f"{name:14}{found}\n")


def _data() -> str:
    free = shutil.disk_usage(paths.data_dir()).free
    return f"{paths.data_dir()}, {size_words(free)} free"


def _engine() -> str:
    return _in_child(
        "import llama_cpp as l; gpu = 'a' if l.llama_supports_gpu_offload() else 'no'; "
        "print(f'llama-cpp-python {l.__version__}, built with {gpu} GPU backend')"
    )


def _microphone() -> str:
    from showtell.voice.devices import microphones

    if names := microphones():
        return ", ".join(names)
    raise UserError("No microphone was found; plug one in to speak your prompts.")


def _in_child(code: str) -> str:
    """A broken native library may crash rather than raise."""
    result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    if result.returncode:
        reason = "".join(result.stderr.splitlines()[-1:]) or f"exit status {result.returncode}"
        raise UserError(f"It does not start ({reason}); run packaging/run again.")
    return result.stdout.strip()
