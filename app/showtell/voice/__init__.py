"""Hearing: the microphone, dictation, and recordings turned into timed lines."""
