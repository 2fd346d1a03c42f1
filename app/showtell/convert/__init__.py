"""Safetensors to GGUF, and Whisper to CTranslate2, with neither torch nor a repository's code."""
