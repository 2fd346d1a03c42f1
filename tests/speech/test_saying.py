"""The real voice, heard back by Whisper."""

import numpy as np
import soundfile

from showtell.models import library

GERMAN = "Das Wetter ist heute sehr schön und wir gehen am Fluss spazieren."


def test_whisper_hears_what_was_written(showtell, english_voice, whisper, tmp_path):
    # The voice varies by chance, so these are words that sound like no other.
    text = "The **television** costs $12.50.\n\n```\nelephant\n```\n\nThank you for listening."
    showtell("say", "-", "-o", tmp_path / "said.mp3", stdin=text)
    heard = showtell("transcribe", tmp_path / "said.mp3").stdout.lower()
    assert all(word in heard for word in ("television", "12", "50", "listening")), heard
    assert not any(word in heard for word in ("elephant", "asterisk", "point"))


def test_it_plays_through_the_speakers_at_the_speed_asked_for(showtell, english_voice, room):
    lengths = []
    for speed in (1, 2):
        start = room.now_s
        showtell("say", "--speed", speed, "We are going to walk along the river after lunch.")
        lengths.append(np.ptp(room.sounds(start)))
    assert 0.5 < lengths[1] < 0.8 * lengths[0]


def test_a_language_with_no_voice_is_named_and_not_read(showtell, english_voice, tmp_path):
    target = tmp_path / "said.wav"
    assert "piper-de-thorsten" in showtell("say", GERMAN, "-o", target, fails=True).stderr
    assert not target.exists()
    mixed = showtell(
        "say", f"Good morning to you all.\n\n{GERMAN}\n\n今日はいい天気ですね。", "-o", target
    )
    assert "German" in mixed.stderr
    assert "Japanese" in mixed.stderr
    assert 0.8 < soundfile.info(target).duration < 2.8


def test_what_is_missing_is_named(showtell, request):
    assert f"models get {library.DEFAULT_VOICE}" in showtell("say", "Hello.", fails=True).stderr
    request.getfixturevalue("english_voice")
    assert "speakers" in showtell("say", "Hello.", fails=True).stderr
    assert (
        "choose a chat model"
        in showtell("ask", "-m", library.DEFAULT_VOICE, "Hi", fails=True).stderr
    )
