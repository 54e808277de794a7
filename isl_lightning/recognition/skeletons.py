"""A clip as a fixed number of frames. Training, files and the camera all come through here."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from isl_lightning.data.clips import HAND_POINTS, SHOULDERS, Clip, Floats
from isl_lightning.data.similarity import distinct_frames
from isl_lightning.recognition.geometry import (
    PALMS_A_SHOULDER_WIDTH,
    assign_hands,
    has_body,
    in_body_units,
    palm,
    pose_and_hands,
)
from isl_lightning.recognition.view import View
from isl_lightning.settings import Settings

# A skeleton is (frames, 2 sides, 27, 3): a hand's 21 points, then these of the same side. The hips
# are not among them, so a signer may sit.
WRIST, KNUCKLE, ELBOW, SHOULDER, MOUTH, EYE = range(HAND_POINTS, HAND_POINTS + 6)
_FROM_POSE = [[15, 19, 13, 11, 9, 2], [16, 20, 14, 12, 10, 5]]

LONGEST_GAP = 0.45  # seconds without a point that are bridged; longer gaps stay masked


class Features(Settings):
    """Each field is explained in docs/recognition-models.md."""

    frames: Annotated[int, Field(ge=1, le=512)]
    kind: Literal["raw", "centred", "relative"]
    trim: bool
    ssim: bool


def skeleton(clip: Clip, features: Features, view: View, frames: int | None = None) -> Floats:
    """NaN where nothing was found. Unless `raw`, free of the signer's place and the camera's."""
    start, end = view.span(clip) if features.trim else clip.times[[0, -1]]
    clip = clip[(clip.times >= start - LONGEST_GAP) & (clip.times <= end + LONGEST_GAP)]
    steps = np.linspace(0, 1, 1 if view.stills else frames or features.frames)
    times = start + steps * (end - start)
    if features.ssim:
        inside = (clip.times >= start) & (clip.times <= end)
        if inside.any() and np.isfinite(clip.similarity).all():
            times = np.quantile(clip.times[inside][distinct_frames(clip.similarity[inside])], steps)

    pose, hands = pose_and_hands(clip)
    if not view.body:
        pose[:] = np.nan
    points = np.concatenate([assign_hands(pose, hands, clip.aspect), pose[:, _FROM_POSE]], 2)
    points = _resample(points, clip.times, times)
    points[..., 2] *= view.depth
    if features.kind == "raw":
        points[..., ::2] /= clip.aspect
        return points
    if view.body and has_body(pose).any():
        shoulders = np.median(pose[has_body(pose)][:, SHOULDERS], 0)
        return in_body_units(points, shoulders).astype(np.float32)
    hands = points[np.isfinite(points[:, :, 0, 0]), :HAND_POINTS]
    if len(hands):
        points -= hands.mean((0, 1)) * (1, 1, 0)
        points /= np.median(palm(hands)) * PALMS_A_SHOULDER_WIDTH
    return points


def _resample(points: Floats, known: Floats, wanted: Floats) -> Floats:
    """Each point at the wanted times, from the nearest frames on either side that have it."""
    count, found = len(known), np.isfinite(points[..., 0])
    index = np.arange(count)[:, None, None]
    earlier = np.maximum.accumulate(np.where(found, index, -1))
    later = np.minimum.accumulate(np.where(found, index, count)[::-1])[::-1]
    earlier = earlier[(np.searchsorted(known, wanted + 1e-6) - 1).clip(0, count - 1)]
    later = later[np.searchsorted(known, wanted - 1e-6).clip(0, count - 1)]

    padded, now = np.append(known, np.nan), wanted[:, None, None]  # indices -1 and `count` are NaN
    since, until = (
        np.nan_to_num(gap, nan=1e9) for gap in (now - padded[earlier], padded[later] - now)
    )
    bridged = since + until <= LONGEST_GAP
    share = np.where(bridged, since / np.maximum(since + until, 1e-6), until < since)[..., None]
    first, second = (
        np.nan_to_num(np.take_along_axis(points, frames.clip(0, count - 1)[..., None], 0))
        for frames in (earlier, later)
    )
    seen = bridged | (np.minimum(since, until) <= LONGEST_GAP / 4)
    return np.where(seen[..., None], first + share * (second - first), np.nan).astype(np.float32)
