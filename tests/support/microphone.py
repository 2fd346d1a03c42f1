"""A microphone with no hardware: PortAudio records what a private PulseAudio plays."""

import atexit
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

_FOLDER = Path(tempfile.mkdtemp(prefix="showtell-sound-"))
atexit.register(shutil.rmtree, _FOLDER, ignore_errors=True)
_CONFIG, _SOCKET = _FOLDER / "asound.conf", _FOLDER / "socket"


def isolate():
    """Before PortAudio is first loaded. From then on, no real device can be opened."""
    _CONFIG.write_text(
        "pcm.!default { type asym\n"
        f'  capture.pcm {{ type pulse; server "unix:{_SOCKET}"; device "mic.monitor" }}\n'
        f'  playback.pcm {{ type pulse; server "unix:{_SOCKET}"; device "speakers" }} }}\n'
    )
    os.environ["ALSA_CONFIG_PATH"] = str(_CONFIG)
    os.environ["PULSE_SERVER"] = f"unix:{_SOCKET}"


class Microphone:
    def __init__(self):
        _SOCKET.unlink(missing_ok=True)
        modules = [
            "module-null-sink sink_name=mic rate=48000 norewinds=1",
            "module-null-sink sink_name=speakers norewinds=1",
            f"module-native-protocol-unix auth-anonymous=1 socket={_SOCKET}",
        ]
        self._server = subprocess.Popen(
            ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
            + [f"--load={m}" for m in modules],
            env=os.environ | {"HOME": str(_FOLDER), "XDG_RUNTIME_DIR": str(_FOLDER)},
            stderr=subprocess.DEVNULL,
        )
        self._voices = []
        while not _SOCKET.exists():
            assert self._server.poll() is None
            time.sleep(0.02)

    def speak(self, wav):
        """Returns at once, with a check of whether the speaking has ended."""
        voice = subprocess.Popen(
            ["pacat", "-d", "mic", "--latency-msec=200", "--file-format=wav", wav]
        )
        self._voices.append(voice)
        return lambda: voice.poll() is not None

    def unplug(self):
        for process in (*self._voices, self._server):
            process.kill()
            process.wait()
