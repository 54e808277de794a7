"""What the commands say: notes on standard error, and bad input as one line."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from isl_lightning.errors import IslError


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def show_messages() -> None:
    logger = logging.getLogger("isl_lightning")
    logger.handlers, logger.propagate = [_Notes()], False
    logger.setLevel(logging.INFO)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Exit with one line for a fault that the user can mend. A bug keeps its traceback."""
    try:
        yield
    except IslError as error:
        sys.exit(f"error: {' '.join(str(error).splitlines())}")
    except OSError as error:
        name = error.filename2 or error.filename
        sys.exit(f"error: {name}: {error.strerror}" if name else f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
