"""Indian Sign Language with PyTorch Lightning and Hydra."""

from typing import TYPE_CHECKING, Any

from isl_lightning.errors import IslError

if TYPE_CHECKING:
    from isl_lightning.signing.signer import Signer

__all__ = ["IslError", "Signer"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `isl --help` does not wait for torch.
    if name == "Signer":
        from isl_lightning.signing.signer import Signer

        return Signer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
