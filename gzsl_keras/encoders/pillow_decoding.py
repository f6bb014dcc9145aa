"""From an image file's bytes to pixels, without TensorFlow, whose decoder takes thrice as long."""

import io

import numpy as np
from PIL import Image, UnidentifiedImageError

from gzsl_keras.data.readers.limits import MAX_IMAGE_PIXELS
from gzsl_keras.errors import InputError

ORIENTATION_TAG = 0x0112


def decode_pixels(contents: bytes, size: int) -> np.ndarray:
    """What `decode_image` gives in TensorFlow: upright float32 [size, size, 3] in 0..255."""
    too_large = InputError(f"the image has over {MAX_IMAGE_PIXELS:,} pixels")
    try:
        image = Image.open(io.BytesIO(contents), formats=["JPEG", "PNG", "WEBP"])
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise too_large
        if image.format == "WEBP" and getattr(image, "is_animated", False):
            raise InputError("the image is an animation")
        image.load()
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError("the file is not a JPEG, PNG or WebP image") from None
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception as error:  # Pillow's decoders raise errors of many kinds.
        raise InputError("the image is corrupt or cut short") from error
    # In floats, since Pillow rounds and clips whole numbers between its two passes.
    resized = [
        np.asarray(band.convert("F").resize((size, size), Image.Resampling.BICUBIC))
        for band in _on_white(image).split()
    ]
    return _upright(np.stack(resized, axis=-1).clip(0, 255), _orientation(image))


def _on_white(image: Image.Image) -> Image.Image:
    """RGB. As in TensorFlow, only a palette's or a channel's alpha counts, and no key colour."""
    if "A" not in image.mode and not (image.mode == "P" and "transparency" in image.info):
        return image.convert("RGB")
    pixels = np.asarray(image.convert("RGBA"))
    ink = (255 - pixels[..., :3]).astype(np.uint16) * pixels[..., 3:]
    return Image.fromarray(255 - (ink // 255).astype(np.uint8))


def _orientation(image: Image.Image) -> object:
    """From EXIF alone, where `getexif` would also read XMP."""
    tags = Image.Exif()
    try:
        tags.load(image.info.get("exif", b""))
        return tags.get(ORIENTATION_TAG)
    except Exception:  # Meaningless EXIF leaves the picture as it is stored.
        return None


def _upright(square: np.ndarray, orientation: object) -> np.ndarray:
    square = square.transpose(1, 0, 2) if orientation in (5, 6, 7, 8) else square
    square = square[:, ::-1] if orientation in (2, 3, 6, 7) else square
    return square[::-1] if orientation in (3, 4, 7, 8) else square
