"""Where Showtell keeps things."""

import os
import uuid
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    home = os.environ.get("SHOWTELL_HOME")
    return _made(Path(home) if home else platformdirs.user_data_path("showtell", appauthor=False))


def cache_dir() -> Path:
    """Holds only what can be computed again."""
    if os.environ.get("SHOWTELL_HOME"):
        return _made(data_dir() / "cache")
    return _made(platformdirs.user_cache_path("showtell", appauthor=False))


def log_dir() -> Path:
    return _made(cache_dir() / "logs")


def bundled(name: str) -> Path:
    """A file shipped with the app. A checkout wins: an editable install's copy goes stale."""
    package = Path(__file__).resolve().parent
    return (package.parents[1] if package.parent.name == "app" else package / "bundled") / name


def write_atomically(path: Path, *parts: bytes | memoryview, durable: bool = True) -> None:
    """Leave the old file or the new one, never half of either."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(parts)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)  # the partial file's name would mean nothing to the user
        raise
    finally:
        partial.unlink(missing_ok=True)


def _made(folder: Path) -> Path:
    folder = folder.expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
