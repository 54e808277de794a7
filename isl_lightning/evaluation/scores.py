"""One measurement, with all that is needed to repeat it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    title: str
    value: float | None  # None when it could not be measured; `note` then says why
    real: float | None = None  # the same measure with real images in place of generated ones
    weights: str | None = None
    generated_images: int = 0
    real_images: int = 0
    note: str = ""
    small_sample: bool = False


def number(value: float | None) -> str:
    """For a table."""
    if value is None:
        return "-"
    return f"{value:.2f}" if abs(value) >= 10 else f"{value:.3f}"
