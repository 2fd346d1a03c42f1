"""Trains a miniature Chameleon on coloured shapes and their names. A test fixture only."""

import itertools
import random

import numpy as np
import torch
from filelock import FileLock
from PIL import Image, ImageDraw
from torch.nn import functional

from support.chameleons import BOS, CODES, END_OF_TURN, EOS, SIDE, Chameleon

COLOURS, SHAPES = ("red", "green", "blue"), ("square", "circle")
KINDS = list(itertools.product(COLOURS, SHAPES))
VARIANTS = 64


def picture(colour, shape, radius=0.32, middle=(0.5, 0.5), side=8 * SIDE):
    image = Image.new("RGB", (side, side), "white")
    box = [side * (centre + sign * radius) for sign in (-1, 1) for centre in middle]
    pen = ImageDraw.Draw(image)
    (pen.rectangle if shape == "square" else pen.ellipse)(box, fill=colour)
    return image


def pixels(images):
    small = [np.asarray(image.resize((SIDE, SIDE), Image.Resampling.LANCZOS)) for image in images]
    return torch.tensor(np.stack(small) / 127.5 - 1).permute(0, 3, 1, 2).float().contiguous()


def kind_of(image):
    """The colour and the shape that a picture is nearest to, if it is near any."""
    errors = (pixels([picture(*kind) for kind in KINDS]) - pixels([image.convert("RGB")])) ** 2
    error, nearest = errors.mean(dim=(1, 2, 3)).min(dim=0)
    return KINDS[nearest] if error < 0.03 else None


def _train(model):
    chance = random.Random(1)

    def jittered(kind):
        middle = (chance.uniform(0.48, 0.52), chance.uniform(0.48, 0.52))
        return picture(*kind, chance.uniform(0.28, 0.34), middle)

    usual = pixels([picture(*kind) for kind in KINDS])
    varied = pixels([jittered(kind) for kind in KINDS for _ in range(VARIANTS)])
    _fit_codebook(model, varied)
    drawn = model.encode(usual)
    weights = [*model.decoder.parameters(), *model.vqgan.post_quant_conv.parameters()]
    _fit(weights, 150, 8e-3, lambda: functional.mse_loss(model.decode(drawn), usual))
    shown = model.encode(varied).reshape(len(KINDS), VARIANTS, -1)
    _fit_language(model, drawn, shown, chance)


@torch.no_grad()
def _fit_codebook(model, examples):
    """The encoder stays random, and the codes are k-means of what it makes of the shapes."""
    spread = model.vectors(examples).std()
    for weight in model.vqgan.quant_conv.parameters():
        weight /= spread
    points = model.vectors(examples).permute(0, 2, 3, 1).flatten(0, 2)
    centres = points[torch.randperm(len(points))[:CODES]]
    for _ in range(10):
        nearest = torch.cdist(points, centres).argmin(dim=1)
        for code in nearest.unique():
            centres[code] = points[nearest == code].mean(dim=0)
    model.vqgan.quantize.embedding.weight.copy_(centres)


def _fit_language(model, drawn, shown, chance):
    def example():
        """Its prompt, and what the model should go on with."""
        at = chance.randrange(len(KINDS))
        (colour, shape), other = KINDS[at], chance.choice(COLOURS)
        made = model.picture_ids(drawn[at])
        seen = model.picture_ids(chance.choice([drawn[at], *shown[at]]))
        changed = model.picture_ids(drawn[KINDS.index((other, shape))])
        order = [*model.ids(chance.choice(["", "Draw "]) + f"a {colour} {shape}"), END_OF_TURN]
        question = [*model.ids("What colour is it?"), END_OF_TURN]
        return chance.choice(
            [
                (order, [*made, EOS]),
                ([*seen, *question], [*model.ids(colour), EOS]),
                ([*order, *made, END_OF_TURN, *question], [*model.ids(colour), EOS]),
                *[([*seen, *model.ids(f"Make it {other}"), END_OF_TURN], [*changed, EOS])] * 2,
                (
                    [*model.ids(f"Tell me about a {colour} {shape}"), END_OF_TURN],
                    [*model.ids("Here it is."), *made, *model.ids(f"It is {colour}."), EOS],
                ),
                # The streams that guide a drawing.
                chance.choice([([], made), (seen, changed)]),
            ]
        )

    # The other codes' rows are never read, and would take most of the time.
    used = torch.tensor([*range(4 + CODES), *range(8196, model.whole.config.vocab_size)])
    core, head = model.whole.model, model.whole.lm_head
    tables = [torch.nn.Parameter(one.weight.data[used]) for one in (core.embed_tokens, head)]

    def loss():
        examples = [example() for _ in range(24)]
        ids = torch.zeros(len(examples), 1 + max(len(a + b) for a, b in examples), dtype=int)
        scored = torch.zeros_like(ids, dtype=bool)
        for row, (prompt, reply) in enumerate(examples):
            ids[row, : 1 + len(prompt + reply)] = torch.tensor([BOS, *prompt, *reply])
            scored[row, 1 + len(prompt) : 1 + len(prompt + reply)] = True
        ids = torch.searchsorted(used, ids)
        # Indexing would add up its gradients in an order that varies from run to run.
        embedded = functional.embedding(ids, tables[0])
        hidden = core(inputs_embeds=embedded, use_cache=False).last_hidden_state
        logits = hidden[:, :-1][scored[:, 1:]] @ tables[1].T
        # Smoothed, or guidance would magnify the noise among the unlikely codes' logits.
        return functional.cross_entropy(logits, ids[scored], label_smoothing=0.05)

    _fit([*core.layers.parameters(), *core.norm.parameters(), *tables], 900, 5e-3, loss)
    for module, table in zip((core.embed_tokens, head), tables, strict=True):
        module.weight.data[used] = table.data


def _fit(weights, steps, rate, loss):
    optimiser = torch.optim.Adam(weights, rate)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        optimiser.step()
        schedule.step()


def saved(folder, shared):
    """The model and its tokenizer. Training takes a minute, so its result is left in `shared`."""
    model = Chameleon(num_hidden_layers=2, initializer_range=0.05)
    weights = shared / "miniature.pt"
    with FileLock(shared / "miniature.lock"):
        if not weights.exists():
            _train(model)
            torch.save(model.state_dict(), weights)
    model.load_state_dict(torch.load(weights))
    model.eval().save(folder)
    return model, model.words
