"""Choosing a video's frames, against decoding all of it in PyAV, and the memory for a long one."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import av
import measuring

from showtell.core.jobs import Job
from showtell.core.messages import Source
from showtell.media import scenes
from showtell.media.identify import identify
from support import KEPT, videos

SLIDES, SECONDS, SEED = 40, 600, 7


def lecture():
    """Make ten minutes of 1080p at 30 frames a second. It takes minutes, so it is kept."""
    path = KEPT / "lecture.mp4"
    if not path.exists():
        partial = path.with_stem("partial")
        videos.lecture(partial, SLIDES, SECONDS, (1920, 1080), 30, SEED, preset="veryfast")
        partial.rename(path)
    return path


def decode_all(path):
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


def repeated(path, times, target):
    with av.open(str(target), "w") as output:
        track = None
        for turn in range(times):
            with av.open(str(path)) as container:
                source = container.streams.video[0]
                track = track or output.add_stream_from_template(source)
                for packet in container.demux(source):
                    if packet.dts is not None:
                        shift = round(turn * SECONDS / source.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = track
                        output.mux(packet)
    return target


def choosing_megabytes(path):
    scenes.find(Source(path, identify(path)), Job())
    # Not getrusage, whose peak is inherited from the parent.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def compare_lengths(path):
    """Compare the memory for 100 minutes with 10: to choose frames, and for a whole question."""
    choosing, asking = [], []
    for times in (1, 10):
        with measuring.fresh_home("smolvlm-256m") as home:
            clip = repeated(path, times, home / "long.mp4")
            with ProcessPoolExecutor(1, get_context("spawn")) as alone:
                choosing.append(alone.submit(choosing_megabytes, clip).result())
            command = ("ask", "--max-tokens=8", "-a", clip, "What is said of the harbour?")
            seconds, megabytes = measuring.run_showtell(*command)
        asking.append(megabytes)
        print(
            f"{10 * times} min: choosing {choosing[-1]:.0f} MB; ask {megabytes} MB, {seconds:.0f} s"
        )
    for name, (short, long) in (("choosing frames", choosing), ("ask", asking)):
        measuring.verdict(f"Memory for 100 minutes against 10: {name}", long / short, at_most=1.2)


def main():
    arguments = measuring.arguments(__doc__, False, scale="also compare 100 minutes with 10")
    path = lecture()
    started = time.perf_counter()
    decode_all(path)
    peer_s, started = time.perf_counter() - started, time.perf_counter()
    found = scenes.find(Source(path, identify(path)), Job())
    seconds = time.perf_counter() - started
    share, doubled = videos.score(videos.slide_starts(SLIDES, SECONDS, SEED), found.slides)
    measuring.verdict("Slides found", share, at_least=0.95)
    measuring.verdict("Slides doubled", doubled, at_most=0.1)
    measuring.verdict(f"Time ({seconds:.1f} s and {peer_s:.1f} s)", seconds / peer_s, at_most=0.5)
    if arguments.scale:
        compare_lengths(path)


if __name__ == "__main__":
    main()
