"""`isl sign`."""

import json
import logging
from argparse import Namespace
from dataclasses import asdict

from isl_lightning.errors import IslError

log = logging.getLogger(__name__)


def sign(options: Namespace) -> None:
    from isl_lightning.signing.signer import Signer

    signer = Signer.load(options.model)
    signed = signer.sign(options.text, options.seed)
    if not (options.output or options.frames or options.json):
        raise IslError("say where the signs should go: -o FILE, --frames DIR or --json")
    if signer.generator.about.data.synthetic:
        log.info("This model was trained on synthetic images.")
    if signed.missing:
        log.warning("No sign for %s.", ", ".join(map(repr, signed.missing)))
    if options.output:
        signed.save(options.output, options.smooth)
    if options.frames:
        signed.save_frames(options.frames)
    if options.json:
        print(json.dumps({"signs": [asdict(sign) for sign in signed.signs]}))
    for path in filter(None, [options.output, options.frames]):
        log.info("Wrote %d frames to %s", len(signed.signs), path)
