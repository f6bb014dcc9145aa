"""The largest inputs that are read. docs/data-format.md lists them."""

MAX_IMAGE_BYTES = 100_000_000
MAX_IMAGE_PIXELS = 120_000_000

MAX_CLASSES = 100_000

# CSV and Excel cells are held as text while they are read, at several times the cost of an array.
MAX_TEXT_TABLE_BYTES = 1_000_000_000
MAX_TEXT_TABLE_CELLS = 100_000_000
MAX_ARRAY_BYTES = 8_000_000_000
