import contextlib
import functools
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from showtell.convert.converter import Converter
from showtell.core.jobs import Job
from showtell.inference.local.client import EngineClient
from showtell.inference.request import ModelFiles
from showtell.models import library
from showtell.models.download import install, transfer
from showtell.tasks.services import Services
from support import microphone
from support.hub import QWEN, Hub
from support.language_host import LanguageHost
from support.room import Room
from support.servers import Recorder

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
# With two workers on two cores, OpenMP threads that spin make torch many times slower.
os.environ["OMP_WAIT_POLICY"] = "passive"
microphone.isolate()


def keep_to_own_cores():
    """Gives each worker a share of the cores, which the product then takes as its thread count.

    A model's threads wait for each other, so they waste much of a core that another worker uses.
    """
    if "PYTEST_XDIST_WORKER" in os.environ and hasattr(os, "sched_setaffinity"):
        number = int(os.environ["PYTEST_XDIST_WORKER"].removeprefix("gw"))
        workers = int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[number::workers] or cores)


keep_to_own_cores()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own data, and must leave no process behind."""
    monkeypatch.setenv("SHOWTELL_HOME", str(tmp_path / "home"))
    # Never the developer's own models or keyring.
    monkeypatch.setenv("SHOWTELL_OTHER_APPS", "0")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    # Its proof takes seconds in each new data folder, so only its own tests switch it on.
    monkeypatch.setenv("SHOWTELL_FAST_ENCODER", "0")
    before = set(psutil.Process().children())
    yield tmp_path / "home"
    left = set(psutil.Process().children()) - before
    assert not [child.cmdline() for child in left if child.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture
def engine(home):
    client = EngineClient()
    yield client
    client.close()


@pytest.fixture(scope="session")
def checkpoint():
    """The folder of a published checkpoint."""
    import huggingface_hub

    @functools.cache
    def fetch(repository):
        wanted = ["*.json", "*.txt", "model.safetensors"]
        return Path(huggingface_hub.snapshot_download(repository, allow_patterns=wanted))

    return fetch


@pytest.fixture(scope="session")
def converted(checkpoint, tmp_path_factory):
    """The library folder of a catalogue model, converted once for the whole run."""
    from showtell.models import catalog

    @functools.cache
    def convert(model_id):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SHOWTELL_HOME", str(tmp_path_factory.mktemp("library")))
            install.convert(checkpoint(catalog.find(model_id).repository), Job(), model_id)
            return library.folder() / model_id

    return convert


@pytest.fixture
def add_model(converted, home):
    """Puts a model with real weights into this test's library."""

    def add(model_id):
        library.folder().mkdir(exist_ok=True)
        (library.folder() / model_id).symlink_to(converted(model_id))
        return library.resolve(model_id)

    return add


@pytest.fixture
def smolvlm(add_model):
    return add_model("smolvlm-256m")


@pytest.fixture
def whisper(add_model):
    return add_model("whisper-base")


@pytest.fixture(scope="session")
def downloaded_voice(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOWTELL_HOME", str(tmp_path_factory.mktemp("library")))
        return install.get(library.DEFAULT_VOICE, Job()).path.parent


@pytest.fixture
def english_voice(downloaded_voice, home):
    library.folder().mkdir(exist_ok=True)
    (library.folder() / downloaded_voice.name).symlink_to(downloaded_voice)
    return library.voice()


@dataclass
class Tiny:
    reference: object
    tokenizer: object
    source: Path
    files: ModelFiles


@pytest.fixture(scope="session")
def folder_of_all_workers(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, folder_of_all_workers):
    """A family's random checkpoint, and its conversion."""

    @functools.cache
    def build(family):
        from support import miniature, tiny, tiny_clip, tiny_judges

        source, target = (tmp_path_factory.mktemp(family) for _ in range(2))
        if family == "miniature":
            reference, tokenizer = miniature.saved(source, folder_of_all_workers)
        else:
            modules = (tiny, tiny_clip, tiny_judges)
            make = next(getattr(module, family) for module in modules if hasattr(module, family))
            reference, tokenizer = make(source)
        Converter().convert(source, target, family, "F32", Job())
        projector = target / "mmproj.gguf"
        files = ModelFiles(family, target / "model.gguf", projector if projector.exists() else None)
        return Tiny(reference, tokenizer, source, files)

    return build


@pytest.fixture
def copy_of(tiny, tmp_path):
    """A family's checkpoint, to be changed."""
    return lambda family: shutil.copytree(tiny(family).source, tmp_path / "source")


@pytest.fixture
def tiny_model(tiny, home):
    """Puts a family's random checkpoint into this test's library."""

    def add(family, draws=False):
        staged = library.folder() / ".staged"
        shutil.copytree(tiny(family).files.model.parent, staged)
        projector = staged / "mmproj.gguf" if tiny(family).files.projector else None
        return library.admit(
            staged, library.describe(family, family, staged / "model.gguf", projector, draws)
        )

    return add


@pytest.fixture
def painter(tiny_model):
    """A miniature Chameleon that was trained to draw and to name coloured shapes."""
    return tiny_model("miniature", draws=True)


@pytest.fixture
def services(home):
    with contextlib.closing(Services()) as opened:
        yield opened


@pytest.fixture
def hub(monkeypatch):
    from huggingface_hub import constants

    with contextlib.closing(Hub()) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.address)
        monkeypatch.setattr(constants, "ENDPOINT", server.address)
        template = server.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield server


@pytest.fixture
def weights(hub, tiny, monkeypatch):
    """The recommended model's repository, with a tiny model of its family in it."""
    monkeypatch.setattr(transfer, "RETRY_PAUSES_S", (0, 0, 0))
    files = tiny("qwen35").files
    hub.repositories[QWEN] = {
        "Qwen3.5-2B-Q8_0.gguf": b"another quantisation",
        "Qwen3.5-2B-Q4_K_M.gguf": files.model.read_bytes(),
        "mmproj-BF16.gguf": b"another projector",
        "mmproj-F16.gguf": files.projector.read_bytes(),
    }
    return files.model.read_bytes()


@pytest.fixture
def other_apps(tmp_path, monkeypatch):
    """An empty home folder, in which other apps' models are looked for."""
    (user := tmp_path / "Пользователь 用户").mkdir()
    for name in ("LMSTUDIO_HOME", "HF_HOME", "HF_HUB_CACHE", "SHOWTELL_OTHER_APPS"):
        monkeypatch.delenv(name, raising=False)
    for kind in ("DATA", "CONFIG", "CACHE"):
        monkeypatch.delenv(f"XDG_{kind}_HOME", raising=False)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("OLLAMA_MODELS", str(user / ".ollama" / "models"))
    return user


@pytest.fixture
def no_language_files(tmp_path, monkeypatch):
    """An empty folder in place of the system's Tesseract files."""
    (folder := tmp_path / "языки").mkdir()
    monkeypatch.setenv("TESSDATA_PREFIX", str(folder))
    return folder


@pytest.fixture
def language_host(request, monkeypatch):
    """Where the language files are downloaded from, on a computer that has none."""
    with contextlib.closing(LanguageHost()) as server:
        monkeypatch.setattr("showtell.tasks.languages.HOST", server.address)
        request.getfixturevalue("no_language_files")
        yield server


@pytest.fixture
def recorder():
    with contextlib.closing(Recorder()) as server:
        yield server


@pytest.fixture
def mic(home):
    plugged_in = microphone.Microphone()
    yield plugged_in
    plugged_in.unplug()


@pytest.fixture
def room(mic):
    with contextlib.closing(Room()) as opened:
        yield opened


@pytest.fixture
def showtell(home):
    """Runs the real command. It must succeed, or fail without a traceback."""

    def run(*arguments, fails=False, stdin=""):
        command = [sys.executable, "-m", "showtell", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", input=stdin)
        assert "Traceback" not in result.stderr
        assert result.returncode == int(fails), result.stderr
        return result

    return run
