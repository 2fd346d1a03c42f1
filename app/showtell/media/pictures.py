"""Pictures as upright sRGB pixels. The preview, the reader and the model all decode here."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path

import pillow_heif
from PIL import ExifTags, Image, ImageChops, ImageCms, ImageFilter, ImageOps, UnidentifiedImageError

from showtell.errors import UserError
from showtell.media import limits
from showtell.messages import Attachment, Kind

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # limits.PIXELS takes its place
# Cameras write faulty metadata beside sound pixels.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")

# Not every format that Pillow knows: some run other programs, or match any bytes.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "JPEG2000", "ICO", "PPM")
ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
SIDEWAYS = (5, 6, 7, 8)


def describe(path: Path, name: str) -> Attachment | None:
    """None when the file is no picture."""
    with _explained(name):
        try:
            image = Image.open(path, formats=FORMATS)
        except UnidentifiedImageError:
            return None
        with image:
            _require_within_limit(image, name)
            width, height = image.size
            # Pillow reports a TIFF's size already turned.
            turned = image.getexif().get(ExifTags.Base.Orientation) in SIDEWAYS
            if turned and image.format != "TIFF":
                width, height = height, width
            frames = getattr(image, "n_frames", 1)
            notice = ""
            if frames > 1 and image.format in ANIMATED:
                notice = f"“{name}” is an animation; only the first of its {frames} frames is used."
            pages = frames if image.format == "TIFF" else 1
            return Attachment("", name, Kind.PICTURE, width, height, pages, notice=notice)


def load(path: Path, name: str, page: int = 0, longest: int | None = None) -> Image.Image:
    """Decode one page, shrunk so that no side exceeds `longest`."""
    with _explained(name), Image.open(path, formats=FORMATS) as source:
        if page:
            source.seek(page)
        _require_within_limit(source, name)
        if longest:
            source.draft(None, (longest, longest))  # JPEG can decode at a fraction of its size
        source.load()
        ImageOps.exif_transpose(source, in_place=True)
        image = _to_eight_bits(source)
        # Chosen before shrinking, so that a preview gets the same one as the model.
        background = _background(image) if image.mode == "RGBA" else None
        if longest:
            image.thumbnail((longest, longest), Image.Resampling.LANCZOS)
        image = _to_srgb(image, source.info.get("icc_profile"))
        return _flatten(image, background) if background else image


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError, PermissionError, FileNotFoundError):
        raise
    except Exception as error:  # decoders raise nearly every type on damaged bytes
        raise UserError(f"“{name}” is damaged or cut short; save or download it again.") from error


def _require_within_limit(image: Image.Image, name: str) -> None:
    if image.width * image.height > limits.PIXELS:
        raise UserError(
            f"“{name}” has {image.width * image.height / 1e6:,.0f} megapixels, over the limit of "
            f"{limits.PIXELS / 1e6:.0f}; use a smaller copy."
        )


def _to_eight_bits(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        import numpy as np

        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        # Scanners keep 10 to 14 bits in a 16-bit file, so white is the first depth that fits.
        peak = float(values.max())
        white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if peak < 2**bits), peak)
        return Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("RGBA")
    if image.mode in ("RGB", "CMYK", "L"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    if profile and image.mode != "L":
        # A faulty profile is no reason to refuse the pixels.
        with contextlib.suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode)
            return converted or image
    return image.convert(mode)


def _background(image: Image.Image) -> str:
    """The one against which less would vanish, of what borders on the transparency."""
    scale = min(1, 1024 / max(image.size))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    small = image.resize(size, Image.Resampling.NEAREST)
    solid = small.getchannel("A").point(lambda alpha: 255 * (alpha >= 32))
    border = ImageChops.subtract(solid, solid.filter(ImageFilter.MinFilter(3)))
    shades = small.convert("L").histogram(border if border.getbbox() else solid)
    return "black" if sum(shades[190:]) > sum(shades[:100]) else "white"


def _flatten(image: Image.Image, background: str) -> Image.Image:
    flat = Image.new("RGB", image.size, background)
    flat.paste(image, mask=image)
    return flat
