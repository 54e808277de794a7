# @package _global_
# Hydra makes no folder and no log of its own: a run folder holds all there is.
defaults:
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

hydra:
  run:
    dir: .
  output_subdir: null
