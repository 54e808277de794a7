# Legible letters at 32 px within a few minutes on two cores.
defaults:
  - laptop
  - _self_

length: [1600, 6400, 10000, 8000]
checkpoints: 2
max_resolution: 32
