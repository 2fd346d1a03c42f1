"""The Linux bundle from packaging/bundle, in a Debian root with no Python, compiler or network.

Needs root.
"""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

import httpx2
import pytest
from PIL import ImageGrab

from support import KEPT, PROJECT, packaging_modules

# What every desktop has, and a bundle must not bring.
DESKTOP = "libgl1,libegl1,libxcb1,libasound2,fontconfig-config,fonts-dejavu-core,xkb-data"
ENTER = """
mount --bind "$2" "$1/home" && mount --bind /tmp/.X11-unix "$1/tmp/.X11-unix" &&
mount -t proc proc "$1/proc" && root=$1 && shift 2 &&
exec chroot --userspec=1000:1000 "$root" /usr/bin/env --chdir=/home -i "$@"
"""
SETTINGS = ["HOME=/home", "SHOWTELL_HOME=/home/data", "PATH=/home/.local/bin:/usr/bin"]


@pytest.fixture(scope="module")
def archive():
    built = sorted(PROJECT.glob("dist/showtell-*-linux-*.tar.gz"), key=os.path.getmtime)
    assert built, "Run packaging/bundle first."
    return built[-1]


@pytest.fixture(scope="module")
def root():
    folder = KEPT / "debian-12"
    if not (folder / "tmp" / ".X11-unix").exists():
        shutil.rmtree(folder, ignore_errors=True)
        options = ["--variant=minbase", f"--include={DESKTOP}"]
        subprocess.run(["debootstrap", *options, "bookworm", folder], check=True)
        (folder / "tmp" / ".X11-unix").mkdir()
    assert not [p for name in ("python*", "gcc*", "cc") for p in folder.glob(f"usr/bin/{name}")]
    return folder


@contextmanager
def running(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def screen():
    options = ["-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    with running(["Xvfb", *options]) as server:
        yield ":" + server.stdout.readline().strip()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_in_a_clean_root(archive, root, screen, user, do_the_main_jobs, tmp_path):
    subprocess.run(["tar", "-xf", archive, "-C", user], check=True)
    subprocess.run(["chown", "-R", "1000:1000", user], check=True)

    def inside(*command, network=False):
        apart = ["unshare", "--mount", *["--net"] * (not network)]
        return [*apart, "sh", "-c", ENTER, "sh", root, user, *SETTINGS, *command]

    def shows(title):
        search = ["xdotool", "search", "--onlyvisible", "--name", title]
        return not subprocess.run(search, env=os.environ | {"DISPLAY": screen}).returncode

    def is_read(name):
        with closing(sqlite3.connect(user / "data" / "showtell.db")) as history:
            query = "SELECT name FROM documents JOIN readings USING (id) WHERE state = 'done'"
            return (name,) in history.execute(query).fetchall()

    subprocess.run(inside("showtell/install"), check=True)
    do_the_main_jobs(lambda *words: subprocess.check_output(inside("showtell", *words), text=True))

    with running(inside("showtell", "serve", "--port=0", network=True)) as server:
        address, page = server.stdout.readline().strip(), (user / "page.png").read_bytes()
        answer = httpx2.post(f"{address}/ocr", files={"file": page}, timeout=120)
        assert "Friday" in answer.json()["pages"][0]["text"]

    # With no chat model, a document that is handed to the window is read.
    subprocess.run(inside("showtell", "models", "remove", "smolvlm-256m"), check=True)
    (user / "data" / "settings.json").write_text('{"window_language": "de", "stay_in_tray": true}')
    subprocess.run(["chown", "1000:1000", user / "data" / "settings.json"], check=True)
    with running(inside(f"DISPLAY={screen}", "showtell", "page.pdf")) as window:
        until(lambda: window.poll() is not None or (shows("Showtell") and is_read("page.pdf")))
        assert window.poll() is None
        time.sleep(1)
        ImageGrab.grab(xdisplay=screen).save(tmp_path / "window.png")
        subprocess.run(["xdotool", "key", "super+alt+a"], env=os.environ | {"DISPLAY": screen})
        time.sleep(2)
        drag = "mousemove 300 300 mousedown 1 mousemove 600 500 mouseup 1"
        subprocess.run(["xdotool", *drag.split()], env=os.environ | {"DISPLAY": screen})
        until(lambda: shows("Bildschirm"))  # the panel's title, in German
    assert window.returncode == 0
    assert not (user / "data" / "cache" / "logs" / "bug.log").exists()


def test_it_finds_a_gpu_through_the_systems_vulkan(archive):
    folder = archive.parent / "showtell"
    assert not list(folder.rglob("libvulkan.so*"))
    lavapipe = packaging_modules.load("bundling.vulkan").software_gpu()
    report = subprocess.check_output([folder / "showtell", "doctor"], env=os.environ | lavapipe)
    assert b"Models run on llvmpipe" in report


def test_the_licences_are_listed(archive):
    listed = (archive.parent / "showtell" / "LICENCES.txt").read_text(encoding="utf-8")
    summary = listed.partition("=" * 80)[0]
    for name in ("llama.cpp", "PySide6", "Python 3", "libx265", "libportaudio2", "rapidocr"):
        assert name in summary
    assert "From the system" not in summary  # every library was traced to its package
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in listed
