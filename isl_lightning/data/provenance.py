"""What a model file records of the data behind it."""

from isl_lightning.data.images import Fit
from isl_lightning.settings import Settings


class TrainingData(Settings):
    name: str
    synthetic: bool
    fit: Fit
    fingerprint: str  # of the training images

    def __str__(self) -> str:
        return f"{self.name} (synthetic)" if self.synthetic else self.name
