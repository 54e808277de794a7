"""python -m experiments.generation DATA_DIR [STUDY ...]. It resumes where it stopped."""

import argparse
from pathlib import Path

import torch

from experiments.generation.ablation import ablation, small_classes
from experiments.generation.bundled import bundled, new_bundled
from experiments.generation.lab import Lab
from experiments.generation.paper_tables import attention, back_translation, rivals
from experiments.generation.races import races

STUDIES = {
    study.__name__: study
    for study in (
        *(attention, rivals, back_translation),
        *(ablation, small_classes, races, new_bundled, bundled),
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of gunji.zip and phrases44.zip")
parser.add_argument("studies", nargs="*", help=f"of {', '.join(STUDIES)}; all by default")
arguments = parser.parse_args()
if unknown := set(arguments.studies) - set(STUDIES):
    parser.error(f"there is no study {', '.join(unknown)}")
torch.set_num_threads(1)  # so that two studies can run side by side, each timed on its own core
for name in arguments.studies or STUDIES:
    STUDIES[name](Lab(arguments.data.absolute()))
