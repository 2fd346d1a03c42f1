"""What this computer can spare."""

import os
import shutil
from pathlib import Path

from showtell.errors import UserError
from showtell.wording import size_words


def threads() -> int:
    """One for each physical core that we may use: more only contend for its arithmetic units."""
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, max(psutil.cpu_count(logical=False) or 1, 2))


def memory() -> int:
    import psutil

    return psutil.virtual_memory().total


def require_disk(folder: Path, needed: int, what: str) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise UserError(
            f"{what} needs {size_words(needed)} but the disk has {size_words(free)} free; "
            "free some space and try again."
        )
