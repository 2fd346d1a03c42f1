"""Loads weights, and sizes the context for the model and the computer."""

import os
from typing import Any

import llama_cpp as llama

from showtell import computer
from showtell.engine.request import ModelFiles
from showtell.errors import UserError
from showtell.jobs import Job

BATCH = 512
# Room for the largest picture of the families whose pictures attend both ways.
WHOLE_PICTURE_BATCH = 2048
CONTEXT_SIZES = (32768, 16384, 8192, 4096)


def load_model(files: ModelFiles, job: Job) -> Any:
    llama.llama_backend_init()
    params = llama.llama_model_default_params()
    params.progress_callback = llama.llama_progress_callback(lambda _done, _: not job.cancelled)
    model = llama.llama_model_load_from_file(os.fsencode(files.model), params)
    if not model:
        job.check()
        raise UserError(
            f"{files.name} is damaged, too large for this computer or of a kind that Showtell "
            "cannot run; download it again or choose another model."
        )
    return model


def context_tokens(model: Any) -> int:
    """The largest usual size whose cache takes at most a sixteenth of the computer's memory."""
    head = llama.llama_model_n_embd(model) // max(llama.llama_model_n_head(model), 1)
    heads = max(llama.llama_model_n_head_kv(model), 2)
    token_bytes = 2 * 2 * head * heads * llama.llama_model_n_layer(model)  # K and V, in F16
    affordable = (size for size in CONTEXT_SIZES if size * token_bytes <= computer.memory() / 16)
    trained: int = llama.llama_model_n_ctx_train(model)
    return min(next(affordable, CONTEXT_SIZES[-1]), trained or CONTEXT_SIZES[-1])


def new_context(model: Any, name: str, tokens: int, threads: int, whole_pictures: bool) -> Any:
    params = llama.llama_context_default_params()
    params.n_ctx = tokens
    params.n_batch = params.n_ubatch = WHOLE_PICTURE_BATCH if whole_pictures else BATCH
    params.n_threads = params.n_threads_batch = threads
    params.swa_full = True  # a sliding window can then be cut like any other cache
    context = llama.llama_init_from_model(model, params)
    if not context:
        raise UserError(
            f"There is not enough memory for {name}; lower the context size in Settings "
            "or choose a smaller model."
        )
    return context
