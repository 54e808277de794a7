"""From an image as users have it to the square RGB pixels that a stage trains on."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from isl_lightning.data.scan import IMAGES
from isl_lightning.data.sources import File

Fit = Literal["pad", "crop"]

# Sides up to this one are averages of one resized square, so that a stage's real images are the
# next stage's pooled by 2, which is what a fade assumes. Larger ones are resized from the source.
PYRAMID_TOP = 512
MOST_PIXELS = 250_000_000  # above a phone's 200 megapixels, which Pillow's own limit is not
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)


def read_image(file: File, side: int) -> Image.Image:
    """Upright RGB, whatever the mode. A JPEG much larger than `side` is decoded at a fraction."""
    with file.open() as stream, Image.open(stream) as opened:
        if opened.width * opened.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        opened.draft(None, (max(side, PYRAMID_TOP),) * 2)
        image = ImageOps.exif_transpose(opened)
    if image.mode.startswith("I"):  # 16 bits, which convert() would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def reason(error: Exception) -> str:
    """Why a file could not be decoded."""
    if isinstance(error, UnidentifiedImageError):
        return "it is not an image"
    if isinstance(error, Image.DecompressionBombError):
        return f"it is over the limit of {MOST_PIXELS // 10**6} megapixels"
    return getattr(error, "strerror", None) or str(error)


def is_still(file: File) -> bool:
    """By its content, whatever its name. An animated GIF is a video."""
    with file.open() as stream:
        try:
            with Image.open(stream) as image:
                return image.format != "MPEG" and not (
                    image.format == "GIF" and getattr(image, "is_animated", False)
                )
        except Exception:  # what is wrong with it is told when it is decoded
            return file.suffix in IMAGES


def image_size(file: File) -> tuple[int, int]:
    """Read from the header alone."""
    with file.open() as stream, Image.open(stream) as image:
        return image.size


def own_resolution(size: tuple[int, int], fit: Fit) -> int:
    """The largest stage that an image of this size fills without being enlarged."""
    side = max(size) if fit == "pad" else min(size)
    return max(8, 1 << (side.bit_length() - 1))


def squares(image: Image.Image, sides: Iterable[int], fit: Fit) -> dict[int, bytes]:
    """The image's RGB bytes at each side. They do not depend on which other sides are asked for."""
    top = _square(image, min(own_resolution(image.size, fit), PYRAMID_TOP), fit)
    return {
        side: (
            top.reduce(top.width // side) if side <= top.width else _square(image, side, fit)
        ).tobytes()
        for side in sides
    }


def _square(image: Image.Image, side: int, fit: Fit) -> Image.Image:
    if fit == "crop":
        return ImageOps.fit(image, (side, side))
    width, height = (max(1, round(length * side / max(image.size))) for length in image.size)
    square = Image.new("RGB", (side, side))
    square.paste(image.resize((width, height)), ((side - width) // 2, (side - height) // 2))
    return square
