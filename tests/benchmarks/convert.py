"""Our converter against llama.cpp's script, and on a checkpoint ten times the size.

Needs Linux, and 17 GB of disk for a minute.
"""

import json
import math
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
import measuring
import numpy as np

from support import upstream

RUNS = 3
OURS = """
import resource, sys, time
from pathlib import Path
from showtell.convert.converter import Converter
from showtell.core.jobs import Job

converter = Converter()
converter.convert(Path(sys.argv[1]), Path(sys.argv[2]), "SmolVLM", "Q8_0", Job())
if sys.argv[3:]:
    started = time.perf_counter()
    converter.check(Job())
    print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


@dataclass
class Cost:
    seconds: float
    resident: float  # megabytes at the peak
    unmapped: float  # the same without mapped files


def cost(*arguments):
    """Measure one Python process, from its start to its end."""
    started, peaks = time.perf_counter(), {"VmHWM": 0, "RssAnon": 0}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *map(str, arguments)], **quiet) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            for key, kilobytes in re.findall(r"(VmHWM|RssAnon):\s+(\d+)", status):
                peaks[key] = max(peaks[key], int(kilobytes) * 1024 / 1e6)
            time.sleep(0.01)
    assert process.returncode == 0
    return Cost(time.perf_counter() - started, *peaks.values())


def theirs(source, target):
    """Measure llama.cpp's script, which makes one file a run."""
    script = (upstream.source() / "convert_hf_to_gguf.py", source, "--outfile")
    model = cost(*script, target / "model.gguf", "--outtype", "q8_0")
    projector = cost(*script, target / "mmproj.gguf", "--outtype", "f16", "--mmproj")
    peaks = (max(model.resident, projector.resident), max(model.unmapped, projector.unmapped))
    return Cost(model.seconds + projector.seconds, *peaks)


def enlarge(source, folder):
    """The same files, with a text model of noise three times as wide and of 54 layers."""
    for path in source.glob("*.json"):
        shutil.copyfile(path, folder / path.name)
    config = json.loads((source / "config.json").read_text())
    text = config["text_config"]
    widths = {text["hidden_size"], text["intermediate_size"]}
    widths.add(text["num_key_value_heads"] * text["head_dim"])
    for key in ("hidden_size", "intermediate_size", "num_attention_heads", "num_key_value_heads"):
        text[key] *= 3
    text["num_hidden_layers"] = 54
    (folder / "config.json").write_text(json.dumps(config))

    with (source / "model.safetensors").open("rb") as file:
        small = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    small.pop("__metadata__", None)
    shapes = {}
    for name, entry in small.items():
        shape = [3 * n if n in widths and "vision" not in name else n for n in entry["shape"]]
        layers = (re.sub(r"(text_model.layers.)\d+", rf"\g<1>{n}", name) for n in range(54))
        shapes |= dict.fromkeys(layers, shape)
    header, end = {}, 0
    for name, shape in shapes.items():
        offsets = [end, end := end + 2 * math.prod(shape)]
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": offsets}
    noise = np.random.default_rng(0).normal(0, 0.02, 1 << 24).astype("<f4").view("<u2")[1::2]
    described = json.dumps(header).encode()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(len(described).to_bytes(8, "little") + described)
        file.writelines([noise.tobytes()] * math.ceil(end / noise.nbytes))
    return end / (source / "model.safetensors").stat().st_size


def middle(name, costs):
    found = Cost(*map(statistics.median, zip(*(vars(c).values() for c in costs), strict=True)))
    print(
        f"{name:28}{found.seconds:7.1f} s{found.resident:7.0f} MB resident"
        f"{found.unmapped:7.0f} MB without mapped files",
        flush=True,
    )
    return found


def main():
    measuring.arguments(__doc__, samples=False)
    wanted = ["*.json", "*.txt", "model.safetensors"]
    repository = "HuggingFaceTB/SmolVLM-500M-Instruct"
    source = Path(huggingface_hub.snapshot_download(repository, allow_patterns=wanted))
    with tempfile.TemporaryDirectory() as scratch:
        target, large = Path(scratch), Path(scratch, "large")
        large.mkdir()
        checked = [sys.executable, "-c", OURS, source, target, "check"]  # also warms the disk cache
        printed = subprocess.run(checked, capture_output=True, check=True).stdout
        seconds, kilobytes = map(float, printed.split())
        print(f"{'Our self-check':28}{seconds:7.1f} s{kilobytes * 1024 / 1e6:7.0f} MB resident")
        pairs = [(cost("-c", OURS, source, target), theirs(source, target)) for _ in range(RUNS)]
        ours = middle("Showtell", [pair[0] for pair in pairs])
        peer = middle("convert_hf_to_gguf.py", [pair[1] for pair in pairs])
        times = enlarge(source, large)
        assert times >= 10
        larger = middle(f"Showtell, {times:.1f} times the size", [cost("-c", OURS, large, target)])
    measuring.verdict("Time, over theirs", ours.seconds / peer.seconds, at_most=0.5)
    measuring.verdict("Peak memory, over theirs", ours.resident / peer.resident, at_most=0.6)
    measuring.verdict("The same without mapped files", ours.unmapped / peer.unmapped, at_most=0.6)
    measuring.verdict("Memory at ten times the size", larger.unmapped / ours.unmapped, at_most=1.2)


if __name__ == "__main__":
    main()
