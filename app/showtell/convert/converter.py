"""Converts one checkpoint. Runs in a child process, which gives its memory back."""

from pathlib import Path

from showtell.convert.checkpoint import Checkpoint
from showtell.jobs import Job

STAGE = "Preparing the model"


class Converter:
    def convert(self, source: Path, target: Path, name: str, quant: str, job: Job) -> None:
        """Write model.gguf and perhaps mmproj.gguf into `target`, or Whisper's folder."""
        job.progress(STAGE)
        checkpoint = Checkpoint(source, name)
        architecture = (checkpoint.config.get("architectures") or ["unnamed"])[0]
        if architecture == "WhisperForConditionalGeneration":
            from showtell.convert import whisper

            whisper.convert(checkpoint, target, job)
            return

        from showtell.convert.families import FAMILIES

        if architecture not in FAMILIES:
            raise checkpoint.refusal(f"its architecture, {architecture}, is unknown")
        try:
            text, projector = FAMILIES[architecture](checkpoint)
        except KeyError as error:
            raise checkpoint.refusal(f"its settings lack {error}") from error
        checkpoint.require_all_used()
        files = [(text, "model.gguf", quant)]
        if projector:
            # A quantised projector is no faster, and sees less well.
            files.append((projector, "mmproj.gguf", "F32" if quant == "F32" else "F16"))
        done, total = 0, sum(plan.values for plan, _, _ in files)
        for plan, file_name, stored_as in files:
            for count in plan.write(target / file_name, stored_as):
                done += count
                job.progress(STAGE, done, total)
