"""Shared by the tests and the benchmarks."""

from pathlib import Path

import platformdirs

# Downloads and builds that outlive one run.
KEPT = platformdirs.user_cache_path("showtell-tests")
PROJECT = Path(__file__).resolve().parents[2]
