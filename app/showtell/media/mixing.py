"""Any number of channels to one."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
_MEMORY = 0.98  # for each block, so that the choice of channels does not flutter


class Mixer:
    """Takes the mean of the channels that carry sound, so that a voice on one keeps its level."""

    def __init__(self) -> None:
        self._each: Samples = np.zeros(1, np.float32)
        self._mixed = 0.0

    def mix(self, block: Samples) -> Samples:
        """`block` has a column for each channel."""
        if block.shape[1] == 1:
            return block[:, 0]
        self._each = self._each * _MEMORY + np.abs(block).sum(axis=0)
        mean: Samples = block[:, self._each >= 0.05 * self._each.max()].mean(axis=1)
        self._mixed = self._mixed * _MEMORY + float(np.abs(mean).sum())
        # Channels wired against each other cancel out.
        cancelled = self._mixed < 0.25 * self._each.max()
        return block[:, (self._each >= 0.9 * self._each.max()).argmax()] if cancelled else mean
