"""How large a file may be. Each limit is checked before any decoding."""

FILE_BYTES = 20_000_000_000  # hours of phone video
DOCUMENT_BYTES = 2_000_000_000  # a picture or a PDF
TEXT_BYTES = 50_000_000  # a text file, or the unpacked text of a Word file
PIXELS = 260_000_000  # phones reach 200 megapixels
PAGES = 5_000
MINUTES = 24 * 60
