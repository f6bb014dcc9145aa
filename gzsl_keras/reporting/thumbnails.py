"""Small copies of photographs, to embed in a page."""

import io
import warnings

from PIL import Image, ImageOps

SIDE = 128


def thumbnail(path: str) -> bytes | None:
    """An upright square JPEG. None if the file has gone or changed, which must not cost a run."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            image.draft("RGB", (SIDE, SIDE))  # A JPEG then decodes at a fraction of its size.
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    small = ImageOps.fit(upright, (SIDE, SIDE))
    on_white = Image.new("RGB", small.size, "white")
    on_white.paste(small, mask=small)
    encoded = io.BytesIO()
    on_white.save(encoded, "JPEG", quality=80)
    return encoded.getvalue()
