"""A byte-level BPE vocabulary and the chat template, from the files that transformers saves."""

from typing import Any

from gguf import TokenType

from showtell.convert.checkpoint import Checkpoint

_CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?"
_SPACES = r"+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
# llama.cpp knows each way of splitting text by a name.
SPLITTERS = {
    ("digits", "bytes"): "smollm",
    ("bytes",): "gpt-2",
    (_CONTRACTIONS + r"\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]" + _SPACES,): "qwen2",
    (_CONTRACTIONS + r"[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]" + _SPACES,): "qwen35",
    (_CONTRACTIONS + r"\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]" + _SPACES,): "llama-bpe",
}


def keys(checkpoint: Checkpoint, size: int) -> dict[str, Any]:
    """The `tokenizer.*` keys, with the vocabulary padded to the embedding's `size` rows."""
    described = checkpoint.json("tokenizer.json")
    config = checkpoint.json("tokenizer_config.json", required=False)
    splitter = SPLITTERS.get(_splitting_steps(described.get("pre_tokenizer") or {}))
    if described["model"].get("type", "BPE") != "BPE" or splitter is None:
        raise checkpoint.refusal("its tokenizer is of an unknown kind")

    entries = {at: (text, TokenType.NORMAL) for text, at in described["model"]["vocab"].items()}
    for added in described["added_tokens"]:
        text = added["content"]
        control = added["special"] or (text.startswith("<|") and text.endswith("|>"))
        entries[added["id"]] = (text, TokenType.CONTROL if control else TokenType.USER_DEFINED)
    if max(entries) >= size:
        raise checkpoint.refusal("its tokenizer has more tokens than its weights")
    rows = [entries.get(at, (f"[PAD{at}]", TokenType.UNUSED)) for at in range(size)]
    ids = {text: at for at, (text, _) in entries.items()}

    found: dict[str, Any] = {
        "ggml.model": "gpt2",
        "ggml.pre": splitter,
        "ggml.tokens": [text for text, _ in rows],
        "ggml.token_type": [int(kind) for _, kind in rows],
        "ggml.merges": [
            pair if isinstance(pair, str) else " ".join(pair)
            for pair in described["model"]["merges"]
        ],
        "ggml.add_bos_token": _starts_with_special(described.get("post_processor") or {}),
    }
    for role, key in (("bos", "bos"), ("eos", "eos"), ("pad", "padding")):
        token = config.get(f"{role}_token")
        text = token["content"] if isinstance(token, dict) else token
        if text in ids:
            found[f"ggml.{key}_token_id"] = ids[text]
    if template := _chat_template(checkpoint, config):
        found["chat_template"] = template
    return found


def _splitting_steps(step: dict[str, Any]) -> tuple[str, ...]:
    match step.get("type"):
        case "Sequence":
            return sum(map(_splitting_steps, step["pretokenizers"]), ())
        case "Split":
            return (step["pattern"].get("Regex", ""),)
        case "Digits" if step["individual_digits"]:
            return ("digits",)
        case "ByteLevel" if not step["add_prefix_space"]:
            return ("bytes",) if step.get("use_regex", True) else ()
    return ("unknown",)


def _starts_with_special(step: dict[str, Any]) -> bool:
    if step.get("type") == "TemplateProcessing":
        return "SpecialToken" in step["single"][0]
    return any(map(_starts_with_special, step.get("processors", ())))


def _chat_template(checkpoint: Checkpoint, config: dict[str, Any]) -> str:
    # The processor's template comes first: it is the one that knows pictures and sound.
    if (path := checkpoint.folder / "chat_template.jinja").exists():
        return path.read_text(encoding="utf-8-sig")
    template = (checkpoint.json("chat_template.json", required=False) or config).get(
        "chat_template"
    )
    if isinstance(template, list):
        template = {entry["name"]: entry["template"] for entry in template}.get("default")
    return template or ""
