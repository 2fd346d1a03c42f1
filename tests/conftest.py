import functools
import os
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from showtell.convert.converter import Converter
from showtell.engine.client import EngineClient
from showtell.engine.request import ModelFiles
from showtell.jobs import Job
from showtell.models import install, library

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own data, and must leave no process behind."""
    monkeypatch.setenv("SHOWTELL_HOME", str(tmp_path / "home"))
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


@dataclass
class Tiny:
    reference: object
    tokenizer: object
    source: Path
    files: ModelFiles


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A family's random checkpoint, and its conversion."""

    @functools.cache
    def build(family):
        from support import tiny

        source, target = (tmp_path_factory.mktemp(family) for _ in range(2))
        reference, tokenizer = getattr(tiny, family)(source)
        Converter().convert(source, target, family, "F32", Job())
        projector = target / "mmproj.gguf"
        files = ModelFiles(family, target / "model.gguf", projector if projector.exists() else None)
        return Tiny(reference, tokenizer, source, files)

    return build
