"""The pixels of a page, whether it comes from a picture or a PDF."""

from PIL import Image

from showtell.media import pictures
from showtell.messages import Kind, Source


def render(source: Source, index: int, longest: int) -> Image.Image:
    """A picture is never enlarged; a PDF page is drawn at exactly this size."""
    if source.attachment.kind is Kind.PDF:
        from showtell.media.pdf import Pdf

        with Pdf(source.path, source.attachment.name, source.password) as document:
            return document.render(index, longest)
    return pictures.load(source.path, source.attachment.name, index, longest)
