"""Frames with their times, from a video file or a camera, through OpenCV."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isl_lightning.data.sources import File
from isl_lightning.data.video import is_cut_short
from isl_lightning.errors import IslError
from isl_lightning.extras import require

Pixels = NDArray[np.uint8]  # (height, width, 3), RGB

FASTEST = 31  # frames a second; faster video is thinned by its timestamps
LONGEST_SIDE = 1280  # MediaPipe reads a hand at 224 px, so larger frames only cost time
CAMERA_SIZE = (640, 480)
CAMERA_BACKLOG = 3  # frames; older ones are dropped, so that a slow machine does not fall behind


class Frame(NamedTuple):
    """Upright, and never mirrored: the hand on the left of the picture is the signer's right."""

    time: float  # in seconds from the first frame
    pixels: Pixels


class CutShortError(IslError):
    """Raised after the last frame that a truncated video still holds."""


def read_video(file: File) -> Generator[Frame, None, None]:
    """Decode to the end. Headers lie about frame rates and counts, so only timestamps count."""
    cv2 = require("cv2")
    # As a stream, a zip's member needs no copy and a name is never taken for a pattern or a URL.
    with file.open() as stream, _opened(stream, cv2.CAP_FFMPEG, []) as video:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # its default differs between releases
        decoded, first, due = 0, None, 0.0
        while video.grab():
            decoded, stamp = decoded + 1, video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            first = stamp if first is None else first
            if (now := stamp - first) >= due and (pixels := video.retrieve()[1]) is not None:
                due = now + 0.8 / FASTEST
                yield Frame(now, _rgb(pixels))
        promised = video.get(cv2.CAP_PROP_FRAME_COUNT)
    if not decoded:
        raise IslError(f"{file} is not a video, or was cut short before it could be played")
    if decoded < promised and is_cut_short(file):
        raise CutShortError(f"{file} is cut short: it has {decoded} of its {promised:.0f} frames")


def read_camera(camera: int | Path) -> Generator[Frame, None, None]:
    """Frames as they come. A video file stands in for a camera by playing at its own pace."""
    frames = _film(camera) if isinstance(camera, int) else _play(File.at(camera))
    return read_ahead(frames, CAMERA_BACKLOG, drop=True)


def read_ahead(
    frames: Generator[Frame, None, None], backlog: int = 4, drop: bool = False
) -> Generator[Frame, None, None]:
    """Read on another thread, which waits for the caller or else drops the oldest frames."""
    queue: Queue[Frame | Exception | None] = Queue(backlog)
    stop = Event()

    def discard() -> None:
        try:
            queue.get_nowait()
        except Empty:
            return

    def read() -> None:
        try:
            with closing(frames):
                for frame in frames:
                    if drop and queue.full():
                        discard()
                    queue.put(frame)
                    if stop.is_set():
                        return
            queue.put(None)
        except Exception as error:  # raised again on the caller's thread
            queue.put(error)

    reader = Thread(target=read, daemon=True)
    reader.start()
    try:
        while (item := queue.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        stop.set()
        while reader.is_alive():
            discard()
            reader.join(0.01)


def _film(number: int) -> Generator[Frame, None, None]:
    cv2 = require("cv2")
    with _opened(number) as camera:
        camera.set(cv2.CAP_PROP_FRAME_WIDTH, CAMERA_SIZE[0])
        camera.set(cv2.CAP_PROP_FRAME_HEIGHT, CAMERA_SIZE[1])
        start = None
        while (pixels := camera.read()[1]) is not None:
            now = time.perf_counter()
            start = start or now
            yield Frame(now - start, _rgb(pixels))
    if start is None:
        raise IslError(f"there is no camera {number}, or another program is using it")
    raise IslError(f"camera {number} stopped giving pictures")


def _play(file: File) -> Generator[Frame, None, None]:
    start = None
    with closing(read_video(file)) as frames:
        for frame in frames:
            start = start or time.perf_counter()
            time.sleep(max(0, start + frame.time - time.perf_counter()))
            yield frame


@contextmanager
def _opened(*source: object) -> Iterator[Any]:
    capture = require("cv2").VideoCapture(*source)
    try:
        yield capture
    finally:
        capture.release()


def _rgb(bgr: Pixels) -> Pixels:
    cv2 = require("cv2")
    if (scale := LONGEST_SIDE / max(bgr.shape)) < 1:
        bgr = cv2.resize(bgr, None, fx=scale, fy=scale)
    rgb: Pixels = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
    return rgb
