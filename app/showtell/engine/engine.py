"""One loaded model. It lives in a child process, and is unloaded by ending that process."""

import functools
import itertools
import time
from collections.abc import Sequence
from dataclasses import replace

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from showtell import computer
from showtell.engine import cache, loading, metadata, sampling
from showtell.engine.items import Block, Item, count_tokens
from showtell.engine.memory import Memory
from showtell.engine.projector import Projector
from showtell.engine.prompting import Prompt, Prompter
from showtell.engine.reply import ReplyReader
from showtell.engine.request import Answer, ModelFiles, Picture, Request, Tuning
from showtell.engine.template import CHATML, Template
from showtell.engine.threads import Threads
from showtell.engine.vocabulary import Vocabulary
from showtell.jobs import Job
from showtell.messages import Ending

# Tokens read between two reports of progress.
READING_STEP = 512


class Engine:
    def load(self, files: ModelFiles, tuning: Tuning, job: Job) -> None:
        threads = tuning.threads or computer.threads()
        self._defaults = sampling.model_defaults(metadata.read(files.model))
        model = loading.load_model(files, job)
        source = (llama.llama_model_chat_template(model, None) or b"").decode() or CHATML
        self._words = words = Vocabulary(model, source)
        template = Template(source, files.name, words.text(words.bos), words.text(words.eos))
        self._disk = cache.Cache(tuning.cache_bytes)
        self._projector = None
        if files.projector:
            self._projector = Projector(files, model, words, threads, self._disk)
        self._size = tuning.context_tokens or loading.context_tokens(model)
        whole_pictures = bool(self._projector and self._projector.encoder.attends_both_ways)
        context = loading.new_context(model, files.name, self._size, threads, whole_pictures)
        self._threads = Threads(threads, lambda n: llama.llama_set_n_threads(context, n, threads))
        self._memory = Memory(model, context, words.size)
        self._prompter = Prompter(files.name, template, words, self._projector, self._size)
        self._identity = f"{cache.fingerprint(files.model, files.projector)}-{llama.__version__}"
        self._chat_id = ""
        self._unsaved = False

    def prepare(self, request: Request, job: Job) -> None:
        """Read a draft up to where its words will begin, while the user is still typing them."""
        prompt = self._prompter.build(request, job)
        job.report(prompt.fitted)
        self._read(request, prompt, prompt.question_start, job)

    def answer(self, request: Request, job: Job) -> Answer:
        prompt = self._prompter.build(request, job)
        job.report(prompt.fitted)
        reused = self._read(request, prompt, len(prompt.items), job)
        room = self._size - prompt.fitted.prompt_tokens
        limit = min(request.options.max_tokens or room, room)
        return replace(self._generate(request, prompt, limit, job), reused_tokens=reused)

    def logits(self, request: Request, job: Job) -> tuple[NDArray[np.float32], int]:
        """The next token's logits, and how many of the prompt's tokens were reused."""
        prompt = self._prompter.build(request, job)
        reused = self._read(request, prompt, len(prompt.items), job)
        return self._memory.logits(), reused

    def save(self, job: Job) -> None:
        """Keep the present chat's state on disk, for a return to it or a restart."""
        if self._unsaved and self._chat_id and self._disk.limit:
            self._disk.put(f"{self._chat_id}-{self._identity}", self._memory.dump())
        self._unsaved = False

    def _read(self, request: Request, prompt: Prompt, end: int, job: Job) -> int:
        memory = self._memory
        # The last token of a whole prompt is always read, because its logits are not kept.
        target = prompt.items[: min(end, len(prompt.items) - 1)]
        if request.chat_id != self._chat_id:
            self.save(job)
            self._chat_id = request.chat_id
            if request.chat_id and (dump := self._disk.get(f"{request.chat_id}-{self._identity}")):
                memory.restore(dump, target)
        memory.rewind(memory.reusable(target))
        reused = count_tokens(memory.items)
        self._unsaved = True

        projector = self._projector
        blocks = [item for item in prompt.items[len(memory.items) : end] if isinstance(item, Block)]
        missing = [b for b in dict.fromkeys(blocks) if projector and not projector.is_encoded(b)]
        stops = {prompt.question_start, prompt.question_end} if memory.needs_checkpoints else set()
        for stop in sorted(at for at in stops | {end} if len(memory.items) <= at <= end):
            pending = prompt.items[len(memory.items) : stop]
            for is_block, run in itertools.groupby(pending, lambda item: isinstance(item, Block)):
                if is_block:
                    self._read_blocks(list(run), prompt, missing, job)
                else:
                    self._read_tokens(list(run), prompt, job)
            if stop in stops:
                memory.checkpoint()
        return reused

    def _read_tokens(self, run: Sequence[Item], prompt: Prompt, job: Job) -> None:
        tokens = [item for item in run if isinstance(item, int)]
        for start in range(0, len(tokens), READING_STEP):
            if len(tokens) > READING_STEP // 8:
                job.progress("Reading", len(self._memory.items), len(prompt.items))
            self._memory.read_tokens(tokens[start : start + READING_STEP], job)

    def _read_blocks(
        self, run: Sequence[Item], prompt: Prompt, missing: list[Block], job: Job
    ) -> None:
        assert self._projector
        for block in run:
            assert isinstance(block, Block)
            media = prompt.sources[block]
            if block in missing:
                stage = "Looking at the picture" if isinstance(media, Picture) else "Listening"
                done = missing.index(block)
                count = f", {done + 1} of {len(missing)}" if len(missing) > 1 else ""
                job.progress(stage + count, done, len(missing))
            decode = functools.partial(
                self._projector.encoder.decode,
                self._memory.context,
                bytes.fromhex(block.description),
                self._projector.embedding(media, block, job),
            )
            self._memory.read([block], decode, job)

    def _visible(self, token: int) -> bytes:
        """Control tokens print nothing, but some files mark the thinking tags as such."""
        text = self._words.piece(token, special=True)
        return text if text in (b"<think>", b"</think>") else self._words.piece(token)

    def _generate(self, request: Request, prompt: Prompt, limit: int, job: Job) -> Answer:
        tail = (self._words.text(item) for item in prompt.items[-4:] if isinstance(item, int))
        reader = ReplyReader("".join(tail))
        tokens: list[int] = []
        ending = None
        with sampling.sampler(request.options, self._defaults, request.seed) as sampler:
            started = time.perf_counter()
            while ending is None:
                token = llama.llama_sampler_sample(sampler, self._memory.context, -1)
                finished = time.perf_counter()
                if self._words.ends_reply(token):
                    ending = Ending.DONE
                    break
                tokens.append(token)
                for words in reader.feed(self._visible(token)):
                    job.report(words)
                if job.cancelled:
                    ending = Ending.STOPPED
                elif len(tokens) >= limit:
                    ending = Ending.LENGTH
                elif sampling.is_looping(tokens):
                    ending = Ending.LOOPED
                else:
                    with self._threads.watching():
                        self._memory.read_tokens([token])
        for words in reader.feed(b"", last=ending is Ending.DONE):
            job.report(words)
        decoded = len(tokens) - (ending is not Ending.DONE)
        return Answer(ending, len(tokens), decoded / max(finished - started, 1e-6), 0)
