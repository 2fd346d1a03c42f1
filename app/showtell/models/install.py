"""From a catalogue entry, a repository or a folder to a model in the library."""

import contextlib
import fnmatch
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from showtell import computer
from showtell.child import Child
from showtell.errors import UserError
from showtell.jobs import Job
from showtell.models import catalog, hub, library
from showtell.models.library import Model

DEFAULT_QUANT = "Q8_0"
SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
)


def get(id_or_repository: str, job: Job, new_id: str = "", quant: str = DEFAULT_QUANT) -> Model:
    """Download and, if need be, convert. A model that is already there is returned as it is."""
    entry = catalog.find(id_or_repository)
    if entry is None:
        if model := library.find(id_or_repository):
            return model
        if "/" not in id_or_repository:
            known = ", ".join(entry.id for entry in catalog.entries())
            raise UserError(f"There is no model “{id_or_repository}”; choose one of {known}.")
    repository = entry.repository if entry else id_or_repository
    name = entry.name if entry else repository.rpartition("/")[2]
    model_id = library.id_for(new_id or (entry.id if entry else name))
    with _workbench(model_id, job) as bench:
        if model := library.find(model_id):
            return model
        job.progress("Contacting Hugging Face")
        files = hub.list_files(repository, entry.revision if entry else "main", name)
        if entry and entry.model:
            return _get_ready(files, entry.model, entry.projector, bench, model_id, name, job)
        weights = [f for f in files if fnmatch.fnmatchcase(f.path, "model*.safetensors")]
        if not weights:
            projector = next((f.path for f in files if _is_like(f, "*mmproj*f16*.gguf")), None)
            return _get_ready(files, "*q4_k_m.gguf", projector, bench, model_id, name, job)
        wanted = [file for file in files if file.path in SMALL_FILES] + weights
        spare = sum(file.size for file in weights)
        hub.download(wanted, bench / "download", name, job, spare)
        return _convert(bench / "download", bench, model_id, name, quant, job)


def convert(source: Path, job: Job, name: str = "", quant: str = DEFAULT_QUANT) -> Model:
    """Convert a folder of safetensors, which is left as it is."""
    name = name or source.resolve().name
    model_id = library.id_for(name)
    with _workbench(model_id, job) as bench:
        if library.find(model_id):
            raise UserError(f"There is a model “{model_id}” already; give this one another name.")
        size = sum(path.stat().st_size for path in source.glob("*.safetensors"))
        computer.require_disk(bench, size, name)
        return _convert(source, bench, model_id, name, quant, job)


@contextlib.contextmanager
def _workbench(model_id: str, job: Job) -> Iterator[Path]:
    """A folder that keeps a download through a failure, and that only one front works in."""
    bench = library.folder() / ".unfinished" / model_id
    bench.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(bench.parent / f"{model_id}.lock")
    while True:
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(timeout=0.2)
            break
        job.progress("Waiting for another download of this model")
    try:
        yield bench
        shutil.rmtree(bench, ignore_errors=True)
    finally:
        shutil.rmtree(bench / "converted", ignore_errors=True)
        lock.release()


def _is_like(file: hub.RemoteFile, pattern: str) -> bool:
    return fnmatch.fnmatchcase(file.path.lower(), pattern.lower())


def _get_ready(
    files: list[hub.RemoteFile],
    model: str,
    projector: str | None,
    bench: Path,
    model_id: str,
    name: str,
    job: Job,
) -> Model:
    def match(pattern: str, among: list[hub.RemoteFile]) -> hub.RemoteFile:
        found = [file for file in among if _is_like(file, pattern)]
        if not found:
            raise UserError(f"{name} has no file like {pattern}; try another model.")
        return min(found, key=lambda file: len(file.path))

    wanted = [match(model, [file for file in files if "mmproj" not in file.path.lower()])]
    wanted += [match(projector, files)] if projector else []
    staged = bench / "download"
    hub.download(wanted, staged, name, job)
    weights, *others = (staged / Path(file.path).name for file in wanted)
    return library.admit(
        staged, library.describe(model_id, name, weights, next(iter(others), None))
    )


def _convert(source: Path, bench: Path, model_id: str, name: str, quant: str, job: Job) -> Model:
    staged = bench / "converted"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(parents=True)
    with contextlib.closing(
        Child("showtell.convert.converter:Converter", "The converter")
    ) as child:
        child.call("convert", source, staged, name, quant, job=job)
    weights, projector = staged / "model.gguf", staged / "mmproj.gguf"
    model = library.describe(
        model_id,
        name,
        weights if weights.exists() else staged,
        projector if projector.exists() else None,
    )
    return library.admit(staged, model)
