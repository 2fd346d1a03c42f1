"""Turns pictures and sound into prompt items, encoding each at most once."""

import json
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

import llama_cpp as llama

from showtell.engine import cache, framing, items, metadata, mtmd
from showtell.engine.items import Block, Item
from showtell.engine.request import Media, ModelFiles, Picture, Seen
from showtell.engine.vocabulary import Vocabulary
from showtell.errors import UserError
from showtell.jobs import Job

# Raise it when decoding or framing changes, to retire what older versions cached.
FRAMING_VERSION = 1
# Recent embeddings also stay in memory, for when the disk cache is off or full.
RECENT_BYTES = 32_000_000


@dataclass(frozen=True)
class Layout:
    items: list[Item]
    seen: Seen


class Projector:
    def __init__(
        self, files: ModelFiles, model: Any, words: Vocabulary, threads: int, disk: cache.Cache
    ) -> None:
        assert files.projector
        self._name = files.name
        self._words = words
        self._disk = disk
        self._framing = framing.for_projector(metadata.read(files.projector))
        # The text model counts too: wrapper tokens come from its vocabulary.
        model_files = cache.fingerprint(files.model, files.projector)
        self._identity = f"{model_files}-{llama.__version__}-{FRAMING_VERSION}"
        self.encoder = mtmd.Encoder(files.projector, model, threads, self._framing.image_max_tokens)
        if not self.encoder.context:
            raise UserError(
                f"“{files.projector.name}” is damaged or does not belong to {files.name}; "
                "download the model again."
            )
        self._layouts: dict[str, Layout] = {}
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._last_frames: tuple[str, list[Any], tuple[int, int]] | None = None

    def layout(self, media: Media, job: Job) -> Layout:
        """Where its tokens and blocks go. Nothing is encoded yet."""
        key = self._key(media)
        if key not in self._layouts:
            if stored := self._disk.get(key):
                values, size = json.loads(stored)
                found = items.from_json(values)
            else:
                found, size = self._lay_out(media, job)
                self._disk.put(key, json.dumps([items.to_json(found), size]).encode())
            seen = Seen(media.sha256, items.count_tokens(found), *size)
            self._layouts[key] = Layout(found, seen)
        return self._layouts[key]

    def is_encoded(self, block: Block) -> bool:
        return block.key in self._recent or self._disk.has(block.key)

    def embedding(self, media: Media, block: Block, job: Job) -> bytes:
        data = self._recent.pop(block.key, None) or self._disk.get(block.key)
        if data is None:
            piece, chunk = map(int, block.key.rsplit("-", 2)[1:])
            with self.encoder.chunks(self._frames(media, job)[0][piece]) as chunks:
                data = self.encoder.encode(chunks[chunk], job)
            self._disk.put(block.key, data)
        self._recent[block.key] = data
        while sum(map(len, self._recent.values())) > RECENT_BYTES:
            self._recent.popitem(last=False)
        return data

    def _key(self, media: Media) -> str:
        detail = media.resolution if isinstance(media, Picture) else "sound"
        return f"{media.sha256}-{self._identity}-{detail}"

    def _lay_out(self, media: Media, job: Job) -> tuple[list[Item], tuple[int, int]]:
        found: list[Item] = []
        pieces, size = self._frames(media, job)
        bare = isinstance(media, Picture) and self._framing.own_markup
        for at, piece in enumerate(pieces):
            job.check()
            if isinstance(piece, str):
                found += self._words.tokenize(piece, special=True)
                continue
            mine: list[Item] = []
            with self.encoder.chunks(piece) as chunks:
                for index, chunk in enumerate(chunks):
                    if (text := mtmd.text_tokens(chunk)) is not None:
                        mine += text
                    else:
                        tokens, positions, description = mtmd.measure(chunk)
                        key = f"{self._key(media)}-{at}-{index}"
                        mine.append(Block(key, tokens, positions, description.hex()))
            blocks = [item for item in mine if isinstance(item, Block)]
            if not blocks:
                raise UserError(f"{self._name} cannot take “{media.name}”; choose another model.")
            found += blocks[-1:] if bare else mine
        return found, size

    def _frames(self, media: Media, job: Job) -> tuple[list[Any], tuple[int, int]]:
        key = self._key(media)
        if self._last_frames is None or self._last_frames[0] != key:
            if isinstance(media, Picture):
                from showtell.media import pictures

                longest = self._framing.longest_side(media.resolution)
                image = pictures.load(media.path, media.name, longest=longest)
                frames = self._framing.frame(image, media.resolution)
                self._last_frames = (key, frames.pieces, frames.size)
            else:
                from showtell.media import sound

                samples = sound.load(media.path, media.name, job, self.encoder.sound_rate)
                self._last_frames = (key, [samples], (0, 0))
        return self._last_frames[1:]
