"""The same as `isl train`. Try `python train.py --help`."""

import sys

from isl_lightning.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
