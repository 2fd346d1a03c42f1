import random
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageDraw

from showtell.errors import UserError
from showtell.media import pictures
from showtell.media.identify import expanded, identify
from showtell.messages import Kind
from support import made

STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.fixture
def upright():
    image = Image.new("RGB", (96, 64), "white")
    image.paste("red", (0, 0, 48, 32))
    image.paste("blue", (48, 0, 96, 32))
    return image


@pytest.fixture
def path(tmp_path):
    return tmp_path / "wrong name.txt"


def assert_decodes_to(path, expected):
    found = identify(path)
    assert (found.kind, found.width, found.height) == (Kind.PICTURE, *expected.size)
    assert np.abs(np.asarray(pictures.load(path, "name"), int) - np.asarray(expected)).mean() < 6


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP"])
def test_every_format_under_any_name(form, upright, path):
    upright.save(path, form)
    assert_decodes_to(path, upright)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientation_is_applied_once(form, orientation, upright, path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    upright.transpose(STORED_AS[orientation]).save(path, form, exif=exif.tobytes())
    assert_decodes_to(path, upright)


def test_cmyk_and_colour_profiles(upright, path):
    upright.convert("CMYK").save(path, "JPEG", quality=95)
    assert_decodes_to(path, upright)
    for profile in (b"faulty", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()):
        upright.save(path, "PNG", icc_profile=profile)
        assert_decodes_to(path, upright)


@pytest.mark.parametrize("white", [65535, 4095])
def test_deep_grey_is_scaled_and_not_clipped(white, path):
    ramp = np.tile(np.linspace(0, 1, 64), (8, 1))
    Image.fromarray((ramp * white).astype(np.uint16)).save(path, "PNG")
    assert_decodes_to(path, Image.fromarray((ramp * 255).astype(np.uint8)).convert("RGB"))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0)])
def test_transparency_gets_the_background_that_shows_the_ink(mode, ink, paper, path):
    image = Image.new("RGBA", (40, 40), (ink, ink, ink, 0))
    image.paste((ink, ink, ink, 255), (10, 10, 20, 20))
    image.convert(mode).save(path, "PNG")
    flat = pictures.load(path, "name")
    assert (flat.getpixel((15, 15)), flat.getpixel((1, 1))) == ((ink,) * 3, (paper,) * 3)


def test_a_dark_caption_stays_visible_beside_a_large_light_shape(path):
    image = Image.new("RGBA", (400, 300))
    image.paste("white", (100, 20, 300, 200))
    ImageDraw.Draw(image).text((10, 220), "Dark words on nothing\nat all", "black", made.font(30))
    image.save(path, "PNG")
    assert pictures.load(path, "name", longest=64).getpixel((0, 0)) == (255, 255, 255)


def test_an_animation_says_so_and_a_tiff_has_pages(upright, path):
    others = [Image.new("RGB", upright.size, colour) for colour in ("green", "black")]
    upright.save(path, "GIF", save_all=True, append_images=others)
    assert "first of its 3 frames" in identify(path).notice
    assert_decodes_to(path, upright)
    upright.save(path, "TIFF", save_all=True, append_images=others)
    assert (identify(path).pages, identify(path).notice) == (3, "")
    assert pictures.load(path, "name", page=1).getpixel((0, 0)) == (0, 128, 0)
    upright.save(path, "MPO", save_all=True, append_images=others)  # a phone's depth map
    assert (identify(path).pages, identify(path).notice) == (1, "")


def test_too_many_pixels_are_refused_from_the_header(upright, path):
    upright.save(path, "PNG")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 50_000, 50_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(UserError, match="2,500 megapixels, over the limit"):
        identify(path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (random.Random(0).randbytes(5000), "cannot open"),
        (b"%PDF-1.7\nno", "damaged"),
        (None, "not found"),
    ],
)
def test_bad_files_get_a_sentence_that_names_them(content, words, path):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(UserError, match=f"wrong name.txt.*{words}"):
        identify(path)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "HEIF", "TIFF", "GIF", "AVIF"])
def test_damage_is_a_users_error_and_never_a_bug(form, upright, path, workshop):
    upright.save(path, form)
    whole, generator, refused = path.read_bytes(), random.Random(form), 0
    for _ in range(25):
        data = bytearray(
            whole[: generator.choice((len(whole), generator.randrange(1, len(whole))))]
        )
        data[generator.randrange(len(data))] = generator.randrange(256)
        path.write_bytes(data)
        try:
            workshop.take_in(path)
        except UserError:
            refused += 1
    assert refused


def test_a_folder_gives_its_files_in_natural_order(tmp_path):
    for name in ("page 10.png", "page 2.png", ".DS_Store", ".git/x", "sub/a.png"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).touch()
    assert [path.name for path in expanded([tmp_path / "in"])] == [
        "page 2.png",
        "page 10.png",
        "a.png",
    ]
