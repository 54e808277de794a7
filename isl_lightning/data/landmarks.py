"""The one module that knows MediaPipe."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image

from isl_lightning.drawing import enlarge
from isl_lightning.errors import IslError

SIDE = 256  # smaller images are enlarged to this


class HandDetector:
    """MediaPipe's hand model on still images. Raises `IslError` when it cannot be loaded."""

    def __init__(self) -> None:
        try:
            import mediapipe
        except ImportError as error:
            if "libGL" in str(error) or "libg" in str(error):
                raise IslError("MediaPipe needs the packages libgl1 and libglib2.0-0") from None
            raise IslError(
                'MediaPipe is missing: pip install ".[recognition]" (Python 3.12 or older)'
            ) from None
        self._hands: Any = mediapipe.solutions.hands
        self.name = f"MediaPipe {mediapipe.__version__} hands"

    def finds_a_hand(self, images: Iterable[Image.Image]) -> list[bool]:
        with _without_native_logs(), self._hands.Hands(static_image_mode=True) as hands:
            results = (hands.process(np.asarray(enlarge(image, SIDE))) for image in images)
            return [bool(result.multi_hand_landmarks) for result in results]


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """MediaPipe's C++ code writes start-up notes to standard error, and has no switch for them."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
