"""The linters, the type checker and the tests."""

import subprocess

from environment import PROJECT, program, say

# In the order of collection: by default, the files with a few long tests would come last.
_WORKERS = ["--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder"]


def run_all(pytest_arguments: list[str]) -> int:
    """Every check runs, so that one run shows all that is wrong."""
    checks = [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        ["lint-imports"],
        ["pytest", *_WORKERS, *pytest_arguments],
    ]
    failed = []
    for name, *arguments in checks:
        say(" ".join([name, *arguments]))
        if subprocess.call([program(name), *arguments], cwd=PROJECT):
            failed.append(name)
    say(f"Failed: {', '.join(failed)}" if failed else "All checks passed.")
    return int(bool(failed))
