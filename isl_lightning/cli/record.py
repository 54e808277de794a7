"""`isl record`."""

import logging
import math
from argparse import Namespace
from contextlib import closing

from isl_lightning.cli.window import open_window
from isl_lightning.native_logs import without_native_logs
from isl_lightning.recognition.overlay import overlay
from isl_lightning.recognition.takes import Takes

log = logging.getLogger(__name__)


def record(options: Namespace) -> None:
    takes = Takes(options.to, options.label, options.signer)
    session = takes.record(options.camera, options.takes, options.seconds, options.countdown)
    said = ""
    with without_native_logs(), open_window() as window, closing(session) as steps:
        for frame, take, wait, saved in steps:
            cue = f"in {math.ceil(wait)}" if wait else "RECORDING: sign now"
            line = f"Take {take} of {options.takes} {cue}"
            if line != said:
                log.info("%s", said := line)
            if saved:
                print(saved, flush=True)
            if window and not window.show(overlay(frame.pixels, None, [takes.label, line])):
                break
