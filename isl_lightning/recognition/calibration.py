"""Making a confidence mean what it says, and choosing when to answer "not sure"."""

import torch
import torch.nn.functional as F
from torch import Tensor

from isl_lightning.recognition.classifier import Calibration

TEMPERATURES = torch.logspace(-2, 2, 65, base=2)
LOWEST_THRESHOLD = 0.5  # a label is given only when it is likelier right than wrong


def calibrate(logits: Tensor, labels: Tensor, keep: float) -> Calibration:
    """Temperature scaling, and the threshold that a share `keep` of new clips should pass."""
    count = len(labels)
    # Laplace's rule: a few clips, all right, do not show that the model is never wrong.
    doubt = 1 / (count + 2)
    losses = [F.cross_entropy(logits / t, labels, label_smoothing=doubt) for t in TEMPERATURES]
    temperature = float(TEMPERATURES[torch.stack(losses).argmin()])
    confidences = (logits / temperature).softmax(1)[:, :-1].amax(1).sort().values
    # A new clip falls under the k-th lowest of n with probability k / (n + 1).
    rank = int((1 - keep) * (count + 1) + 1e-9)
    return Calibration(
        temperature=temperature,
        threshold=max(LOWEST_THRESHOLD, float(confidences[rank - 1]) if rank else 0),
        clips=count,
        accuracy=float((logits[:, :-1].argmax(1) == labels).float().mean()),
        loss=float(F.cross_entropy(logits / temperature, labels)),
    )
