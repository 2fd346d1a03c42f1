"""The contents of one GGUF file, planned first and then streamed to disk."""

import ctypes
import functools
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type

from showtell.convert.checkpoint import Checkpoint, Floats, Tensor

QUANTS = {
    "F32": (Type.F32, gguf.LlamaFileType.ALL_F32),
    "F16": (Type.F16, gguf.LlamaFileType.MOSTLY_F16),
    "Q8_0": (Type.Q8_0, gguf.LlamaFileType.MOSTLY_Q8_0),
}
BLOCK_VALUES = 1 << 20


class Plan:
    def __init__(self, checkpoint: Checkpoint, architecture: str) -> None:
        self.checkpoint = checkpoint
        self.architecture = architecture
        self.keys: dict[str, Any] = {"general.name": checkpoint.name}
        self.tensors: dict[str, Tensor] = {}
        self._types: dict[str, Type] = {}

    def set(self, prefix: str, values: Mapping[str, Any]) -> None:
        self.keys |= {f"{prefix}.{key}": value for key, value in values.items()}

    def add(self, name: str, tensor: Tensor, stored_as: Type | None = None) -> None:
        self.tensors[name] = tensor
        if stored_as is not None:
            self._types[name] = stored_as

    def copy(self, source: str, target: str, names: Mapping[str, str]) -> None:
        """Take each named module's weight, and its bias where it has one."""
        for old, new in names.items():
            self.add(f"{target}{new}.weight", self.checkpoint.take(f"{source}{old}.weight"))
            if f"{source}{old}.bias" in self.checkpoint.tensors:
                self.add(f"{target}{new}.bias", self.checkpoint.take(f"{source}{old}.bias"))

    def change(self, name: str, change: Callable[[Tensor], Tensor]) -> None:
        self.tensors[name] = change(self.tensors[name])

    def keep_precise(self, *names: str) -> None:
        self._types |= dict.fromkeys(names, Type.F32)

    @property
    def values(self) -> int:
        return sum(math.prod(tensor.shape) for tensor in self.tensors.values())

    def write(self, path: Path, quant: str) -> Iterator[int]:
        """Yields the number of values in each block as it is written."""
        wanted, file_type = QUANTS[quant]
        writer = gguf.GGUFWriter(path, self.architecture)
        writer.add_file_type(file_type)
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        for key, value in sorted(self.keys.items(), key=lambda kv: kv[0].startswith("tokenizer.")):
            # llama.cpp wants its counts unsigned.
            kind = gguf.GGUFValueType
            unsigned = type(value) is int
            writer.add_key_value(key, value, kind.UINT32 if unsigned else kind.get_type(value))
        types = {name: self._type(name, wanted) for name in self.tensors}
        for name, tensor in self.tensors.items():
            size = _stored_bytes(math.prod(tensor.shape), types[name])
            writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, types[name])
        try:
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
        finally:
            writer.close()
        with path.open("ab") as file:
            for name, tensor in self.tensors.items():
                file.write(bytes(-file.tell() % writer.data_alignment))
                step = max(1, BLOCK_VALUES // math.prod(tensor.shape[1:]))
                for start in range(0, tensor.shape[0], step):
                    block = tensor.read(slice(start, start + step))
                    file.write(_encode(block, types[name]))
                    yield block.size
            file.write(bytes(-file.tell() % writer.data_alignment))

    def _type(self, name: str, wanted: Type) -> Type:
        shape = self.tensors[name].shape
        if name in self._types:
            return self._types[name]
        if len(shape) == 1 or name.endswith(".bias"):
            return Type.F32
        return Type.F16 if shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0] else wanted


def _stored_bytes(values: int, kind: Type) -> int:
    per_block, block_bytes = gguf.GGML_QUANT_SIZES[kind]
    return values // per_block * block_bytes


@functools.cache
def _quantize_chunk() -> Any:
    """ggml's own quantiser, many times faster than numpy. llama_cpp does not bind it."""
    import llama_cpp
    from llama_cpp._ctypes_extensions import load_shared_library

    function = load_shared_library("ggml-base", llama_cpp.llama_cpp._base_path).ggml_quantize_chunk
    pointer, count = ctypes.c_void_p, ctypes.c_int64
    function.argtypes = [ctypes.c_int, pointer, pointer, count, count, count, pointer]
    function.restype = ctypes.c_size_t
    return function


def _encode(block: Floats, kind: Type) -> memoryview:
    block = np.ascontiguousarray(block, np.float32)
    output = np.empty(_stored_bytes(block.size, kind), np.uint8)
    width = block.shape[-1]
    source, target = block.ctypes.data, output.ctypes.data
    _quantize_chunk()(int(kind), source, target, 0, block.size // width, width, None)
    return output.data
