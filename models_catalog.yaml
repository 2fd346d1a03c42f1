# The models that Showtell offers. docs/models.md describes each field.
format: 1
models:
  - id: qwen3.5-2b
    name: Qwen3.5 2B
    summary: Good answers about photos, screenshots and documents, in many languages.
    purpose: chat
    abilities: [sees]
    repository: unsloth/Qwen3.5-2B-GGUF
    model: "*-Q4_K_M.gguf"
    projector: mmproj-F16.gguf
    download_megabytes: 1950
    licence: Apache-2.0
    welcome: recommended
    run_on_real_weights: false

  - id: smolvlm-500m
    name: SmolVLM 500M
    summary: Small and fast on any computer. Short answers about photos, in English.
    purpose: chat
    abilities: [sees]
    repository: HuggingFaceTB/SmolVLM-500M-Instruct
    download_megabytes: 1019
    licence: Apache-2.0
    welcome: quick
    run_on_real_weights: true

  - id: smolvlm-256m
    name: SmolVLM 256M
    summary: The smallest model that sees, for old computers. English only.
    purpose: chat
    abilities: [sees]
    repository: HuggingFaceTB/SmolVLM-256M-Instruct
    download_megabytes: 517
    licence: Apache-2.0
    run_on_real_weights: true

  - id: whisper-base
    name: Whisper Base
    summary: Turns speech into words in 99 languages. Quick enough for dictation.
    purpose: speech
    abilities: [hears]
    repository: openai/whisper-base
    download_megabytes: 293
    licence: Apache-2.0
    run_on_real_weights: true

  - id: whisper-small
    name: Whisper Small
    summary: Makes fewer mistakes than Whisper Base, and takes longer.
    purpose: speech
    abilities: [hears]
    repository: openai/whisper-small
    download_megabytes: 970
    licence: Apache-2.0
    run_on_real_weights: true

  - id: whisper-tiny
    name: Whisper Tiny
    summary: The fastest way from speech to words, with more mistakes.
    purpose: speech
    abilities: [hears]
    repository: openai/whisper-tiny
    download_megabytes: 154
    licence: Apache-2.0
    run_on_real_weights: true
