"""Files from the Hugging Face Hub, resumed from the same byte and verified.

hf_hub_download starts again after a kill and checks only the size, so weights are streamed here.
"""

import contextlib
import hashlib
import os
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx2
import huggingface_hub as hub
from huggingface_hub import errors
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    hf_raise_for_status,
)

from showtell import computer
from showtell.errors import UserError
from showtell.jobs import Job, Progress

STALL_S = 60.0
RETRY_PAUSES_S = (0.5, 2.0, 5.0)


@dataclass(frozen=True)
class RemoteFile:
    repository: str
    commit: str
    path: str
    size: int
    digest: str  # SHA-256 for large files, and git's blob SHA-1 for small ones


def list_files(repository: str, revision: str, name: str) -> list[RemoteFile]:
    with _explained(name):
        api = hub.HfApi()
        commit = api.model_info(repository, revision=revision, timeout=STALL_S).sha or revision
        return [
            RemoteFile(
                repository,
                commit,
                item.path,
                item.size,
                item.lfs.sha256 if item.lfs else item.blob_id,
            )
            for item in api.list_repo_tree(repository, revision=commit, recursive=True)
            if isinstance(item, hub.RepoFile)
        ]


def download(files: list[RemoteFile], folder: Path, name: str, job: Job, spare: int = 0) -> None:
    """Put `files` into `folder` under their base names. `spare` is disk needed afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    total = sum(file.size for file in files)
    # Named by digest, so that a file uploaded anew is never joined to the old one's bytes.
    partials = {
        file: folder / f"{_safe(file.digest)}-{Path(file.path).name}.part" for file in files
    }
    for file, partial in partials.items():
        if (finished := folder / Path(file.path).name).exists():
            finished.replace(partial)  # checked again below
    for stale in set(folder.glob("*.part")) - set(partials.values()):
        stale.unlink()
    have = sum(partial.stat().st_size for partial in partials.values() if partial.exists())
    computer.require_disk(folder, total - have + spare, name)

    done = 0

    def report(received: int) -> None:
        job.check()
        job.report(Progress("Downloading", done + received, total, in_bytes=True))

    for file, partial in partials.items():
        with _explained(name):
            _fetch_patiently(file, partial, report, job)
        if not _matches(file, partial, job):
            partial.unlink()
            raise UserError(f"The download of {name} arrived damaged; try again.")
        partial.replace(folder / Path(file.path).name)
        done += file.size


def _safe(digest: str) -> str:
    return "".join(filter(str.isalnum, digest))[:16]


def _fetch_patiently(
    file: RemoteFile, partial: Path, report: Callable[[int], None], job: Job
) -> None:
    partial.touch()
    failures = 0
    while (before := partial.stat().st_size) < file.size:
        try:
            _fetch(file, partial, report, job)
            if partial.stat().st_size < file.size:
                raise httpx2.ReadError("ended early")
        except httpx2.TransportError:
            job.check()
            failures = 0 if partial.stat().st_size > before else failures + 1
            if failures >= len(RETRY_PAUSES_S):
                raise
            resume_at = time.monotonic() + RETRY_PAUSES_S[failures]
            while time.monotonic() < resume_at:
                job.check()
                time.sleep(0.05)


def _fetch(file: RemoteFile, partial: Path, report: Callable[[int], None], job: Job) -> None:
    start = partial.stat().st_size
    report(start)
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    url = hub.hf_hub_url(file.repository, file.path, revision=file.commit)
    stream = hub.get_session().stream("GET", url, headers=headers, timeout=STALL_S)
    with stream as response, job.on_cancel(lambda: _hang_up(response)):
        hf_raise_for_status(response)
        # A server that ignores the range sends the whole file.
        with partial.open("ab" if response.status_code == 206 else "wb") as output:
            reported = time.monotonic()
            for block in response.iter_bytes():
                output.write(block)
                if output.tell() > file.size:
                    break
                if time.monotonic() - reported > 0.1:
                    reported = time.monotonic()
                    report(output.tell())
            output.flush()
            os.fsync(output.fileno())
            report(min(output.tell(), file.size))


def _hang_up(response: httpx2.Response) -> None:
    """Wakes a read that has stalled."""
    with contextlib.suppress(OSError, KeyError):
        response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)


def _matches(file: RemoteFile, path: Path, job: Job) -> bool:
    is_large = len(file.digest) == 64
    digest = hashlib.sha256() if is_large else hashlib.sha1(f"blob {file.size}\0".encode())
    with path.open("rb") as source:
        while block := source.read(1 << 24):
            digest.update(block)
            if file.size > 1 << 26:
                job.progress("Checking the download", source.tell(), file.size)
    return digest.hexdigest() == file.digest


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:
        raise UserError(
            f"{name} is gated; accept its terms on huggingface.co and set HF_TOKEN to your token."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise UserError(f"{name} was not found on Hugging Face; check its name.") from error
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        reasons = {
            401: f"Hugging Face refused your token for {name}; renew or remove it.",
            403: f"The download of {name} was refused by Hugging Face or by this network; "
            "try another model or another network.",
            404: f"{name} is no longer on Hugging Face; try another model.",
            429: f"Hugging Face is limiting downloads; try {name} again in a few minutes.",
        }
        other = f"Hugging Face could not send {name} (error {status}); try again later."
        raise UserError(reasons.get(status, other)) from error
    except (httpx2.TransportError, errors.OfflineModeIsEnabled) as error:
        raise UserError(
            f"Hugging Face cannot be reached for {name}; check your connection and try again."
        ) from error
