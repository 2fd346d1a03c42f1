import subprocess
import sys

import pytest

RESIDENT_AT_EACH_STEP = """
import psutil
from showtell.core import heap
for step in (heap.trim, lambda: heap.prefault(100), heap.trim):
    step()
    print(psutil.Process().memory_info().rss >> 20)
"""


@pytest.mark.linux_only
def test_prefaulted_memory_stays_until_it_is_trimmed():
    printed = subprocess.check_output([sys.executable, "-c", RESIDENT_AT_EACH_STEP])
    before, held, after = map(int, printed.split())
    assert held - before >= 95
    assert after - before <= 5
