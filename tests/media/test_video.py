"""Videos as phones, screen recorders and browsers save them."""

import gc
import random
import weakref

import av
import numpy as np
import pytest
from PIL import Image

from showtell.core import moments
from showtell.core.errors import UserError
from showtell.core.jobs import Job
from showtell.core.messages import Kind, Source
from showtell.media import hdr, scenes, sound, video
from showtell.media.identify import identify
from support import videos

COLOURS = {"red": (255, 0, 0), "lime": (0, 255, 0), "blue": (0, 0, 255)}


def scenes_of(path):
    return scenes.find(Source(path, identify(path)), Job())


def colour_at(path, seconds):
    image = video.frame(path, path.name, seconds)
    middle = np.array(image.getpixel((image.width // 2, image.height // 2)))
    return next(name for name, value in COLOURS.items() if np.abs(middle - value).max() < 30)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.webm", "libvpx"),
        ("a.ts", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.gif", ""),
    ],
)
def test_each_scene_of_a_silent_clip_is_found(name, codec, tmp_path):
    frames, path = [videos.disc(colour) for colour in COLOURS], tmp_path / name
    if codec:
        videos.write(path, (frame for frame in frames for _ in range(40)), codec=codec)
    else:
        frames[0].save(path, save_all=True, append_images=frames[1:], duration=4000)
    file = identify(path)
    assert (file.is_video, file.has_sound, file.width, round(file.seconds)) == (
        True,
        False,
        320,
        12,
    )
    assert file.kind is (Kind.SOUND if codec else Kind.PICTURE)
    found = scenes_of(path)
    assert [colour_at(path, moment) for moment in found.slides] == list(COLOURS)
    assert sorted(colour_at(path, one.seconds) for one in found.moments) == sorted(COLOURS)
    with video.opened(path, name) as opened:
        assert opened.stepped(5, True) > 5 > opened.stepped(5, False)


@pytest.mark.parametrize("suffix", ["mp4", "ts", "mkv"])
def test_any_moment_in_any_order_gives_its_own_frame(suffix, tmp_path):
    frames = (Image.new("RGB", (64, 48), (at,) * 3) for at in range(20, 220))
    path, chance = videos.write(tmp_path / f"a.{suffix}", frames, g="25", qp="1"), random.Random(0)
    with video.opened(path, "a") as opened:
        for at in [199, 0, *(chance.randrange(200) for _ in range(40))]:
            assert opened.at(at / 10 + 0.03).getpixel((5, 5))[1] == pytest.approx(20 + at, abs=2)


def test_a_closed_video_frees_its_decoder_without_the_collector(tmp_path):
    videos.write(path := tmp_path / "clip.mp4", [videos.slide("Quay", [])] * 30)
    gc.disable()
    try:
        with video.opened(path, path.name) as frames:
            frames.at(1)
        reader, frames = weakref.ref(frames), None
        assert reader() is None
    finally:
        gc.enable()


def test_a_screen_recording_that_writes_only_changes(tmp_path):
    times = [0, 47.3, 49.9, 130]
    frames = [videos.disc(colour) for colour in ("red", "lime", "blue", "blue")]
    path = videos.write(tmp_path / "a.mkv", zip(times, frames, strict=True))
    assert [colour_at(path, moment) for moment in (47, 48, 100)] == list(COLOURS)
    assert [colour_at(path, moment) for moment in scenes_of(path).slides] == list(COLOURS)


def test_a_phone_held_upright(tmp_path):
    lying = [videos.disc("red", across=0.2)] * 5
    path = videos.write(tmp_path / "a.mp4", lying, prepare=lambda t: t.set_display_rotation(-90))
    assert (identify(path).width, identify(path).height) == (192, 320)
    assert video.frame(path, "a", 0).getpixel((96, 64))[1] < 30  # the left edge is now the top


@pytest.mark.parametrize(("curve", "white", "grey"), [(hdr.HLG, 0.75, 0.38), (hdr.PQ, 0.58, 0.38)])
def test_hdr_paper_is_white_and_a_grey_card_is_mid_grey(curve, white, grey, tmp_path):
    """The signal levels are those of ITU-R BT.2408."""

    def prepare(track):
        track.pix_fmt, context = "yuv420p10le", track.codec_context
        context.color_trc, context.color_primaries, context.colorspace = curve, 9, 9

    pixels = np.full((64, 64, 3), round(65535 * grey), np.uint16)
    pixels[:32] = round(65535 * white)
    frames = (av.VideoFrame.from_ndarray(pixels, "rgb48le") for _ in range(3))
    image = video.frame(videos.write(tmp_path / "a.mp4", frames, prepare=prepare), "a", 0)
    assert min(image.getpixel((32, 8))) > 230
    assert image.getpixel((32, 56))[1] == pytest.approx(101, abs=8)


@pytest.mark.parametrize(
    ("seconds", "has_camera", "gap"), [(80, False, "250"), (200, False, "60"), (200, True, "250")]
)
def test_a_lectures_slides_are_found_once_each(seconds, has_camera, gap, tmp_path):
    path = tmp_path / "a.mp4"
    starts = videos.lecture(
        path, 8, seconds, (384, 216), 10, 1, has_camera, g=gap, preset="veryfast"
    )
    assert videos.score(starts, scenes_of(path).slides) == (1, 0)


def test_a_small_thing_that_moves_gives_several_frames(tmp_path):
    def frames():
        for at in range(40):
            image = Image.new("RGB", (640, 360), "white")
            image.paste("black", (15 * at, 100, 15 * at + 16, 116))
            yield image

    found = scenes_of(videos.write(tmp_path / "a.mp4", frames())).moments
    assert (len(found), all(one.is_moving for one in found)) == (scenes.FEWEST_FRAMES, True)


def test_damage_anywhere_gives_frames_or_a_clear_error(tmp_path):
    frames = (videos.disc("red", (96, 64), at / 30) for at in range(30))
    whole, chance = videos.write(tmp_path / "a.mkv", frames).read_bytes(), random.Random(0)
    outcomes = set()
    for _ in range(40):
        at = chance.randrange(len(whole))
        tail = chance.choice([b"", chance.randbytes(200) + whole[at + 200 :]])
        (path := tmp_path / "b.mkv").write_bytes(whole[:at] + tail)
        try:
            if identify(path).is_video:
                outcomes.add(video.frame(path, "b", scenes_of(path).moments[-1].seconds).size)
        except UserError:
            outcomes.add("refused")
    assert outcomes == {(96, 64), "refused"}


def test_sound_at_another_speed_keeps_its_pitch():
    tone = np.sin(2 * np.pi * 440 * np.arange(32_000) / sound.RATE).astype(np.float32)
    faster = np.concatenate(list(sound.at_speed(np.split(tone, 20), 2, sound.RATE)))
    assert len(faster) == pytest.approx(16_000, rel=0.05)
    assert np.abs(np.fft.rfft(faster, sound.RATE)).argmax() == pytest.approx(440, abs=2)


def test_the_moments_that_a_text_names():
    text = "At 1:05 and 0:07, at 12.5 seconds, for 3 seconds, at 1:10 pm, 1:00:01 or 16:9; 59:00."
    assert dict(moments.find(text, 600)) == {"1:05": 65, "0:07": 7, "12.5 seconds": 12.5}
