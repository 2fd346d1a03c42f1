"""A folder of safetensors, read a few rows at a time."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showtell.errors import UserError

Floats = NDArray[np.float32]
Rows = slice | NDArray[np.intp]
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class Tensor:
    """Nothing is read until `read` is called."""

    shape: tuple[int, ...]
    read: Callable[[Rows], Floats]

    def whole(self) -> Floats:
        return self.read(slice(None))

    def map(self, change: Callable[[Floats], Floats]) -> "Tensor":
        """For a change that keeps the shape and treats each row alone."""
        return Tensor(self.shape, lambda rows: change(self.read(rows)))

    def reorder(self, order: NDArray[np.intp]) -> "Tensor":
        return Tensor((len(order), *self.shape[1:]), lambda rows: self.read(order[rows]))

    def rebuild(self, change: Callable[[Floats], Floats]) -> "Tensor":
        """For any change to a small tensor."""
        values = change(self.whole())
        return Tensor(values.shape, lambda rows: values[rows])


class Checkpoint:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self.name = name
        self.config = self.json("config.json")
        self.tensors: dict[str, Tensor] = {}
        index = self.json("model.safetensors.index.json", required=False)
        for shard in sorted(set(index.get("weight_map", {}).values())) or ["model.safetensors"]:
            self._add_shard(folder / Path(shard).name)
        self._unused = set(self.tensors)

    def refusal(self, reason: str) -> UserError:
        return UserError(f"{self.name} cannot be converted: {reason}; look for a ready GGUF of it.")

    def json(self, name: str, required: bool = True) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except FileNotFoundError:
            if required:
                raise self.refusal(f"it has no {name}") from None
            return {}
        except (ValueError, TypeError) as error:
            raise self.refusal(f"its {name} is damaged") from error

    def prefix_of(self, ending: str) -> str:
        """Published and re-saved checkpoints differ in how deeply they nest each part."""
        found = [name for name in self.tensors if name == ending or name.endswith("." + ending)]
        if not found:
            raise self.refusal(f"it has no tensor {ending}")
        return min(found, key=len).removesuffix(ending)

    def count_layers(self, prefix: str) -> int:
        inner = (name.removeprefix(prefix) for name in self.tensors if name.startswith(prefix))
        return len({name.partition(".")[0] for name in inner})

    def take(self, name: str) -> Tensor:
        if name not in self.tensors:
            raise self.refusal(f"it has no tensor {name}")
        self._unused.discard(name)
        return self.tensors[name]

    def skip(self, is_spare: Callable[[str], bool]) -> None:
        self._unused = {name for name in self._unused if not is_spare(name)}

    def require_all_used(self) -> None:
        """A weight that nothing asked for means a variant that would run wrongly."""
        if self._unused:
            raise self.refusal(f"its tensor {min(self._unused)} is unknown")

    def _add_shard(self, path: Path) -> None:
        try:
            size = path.stat().st_size
            with path.open("rb") as file:
                start = 8 + int.from_bytes(file.read(8), "little")
                header = json.loads(file.read(min(start, size, 100_000_000) - 8))
        except FileNotFoundError:
            raise self.refusal(f"it has no {path.name}") from None
        except ValueError as error:
            raise self.refusal(f"its {path.name} is damaged") from error
        header.pop("__metadata__", None)
        for name, entry in header.items():
            if entry["dtype"] not in _STORED_AS:
                raise self.refusal(f"its tensor {name} is stored as {entry['dtype']}")
            if start + entry["data_offsets"][1] > size:
                raise self.refusal(f"its {path.name} is cut short")
            offset = start + entry["data_offsets"][0]
            self.tensors[name] = _stored(
                path, offset, entry["dtype"], tuple(entry["shape"]) or (1,)
            )


def _stored(path: Path, offset: int, dtype: str, shape: tuple[int, ...]) -> Tensor:
    def read(rows: Rows) -> Floats:
        # Mapped anew each time, so that finished pages leave our memory.
        flat = np.memmap(path, _STORED_AS[dtype], "r", offset, (math.prod(shape),))
        values = np.asarray(flat).reshape(shape)[rows]
        if dtype == "BF16":  # the upper half of a float32
            return np.asarray(np.left_shift(values, 16, dtype=np.uint32)).view(np.float32)
        return values.astype(np.float32)

    return Tensor(shape, read)
