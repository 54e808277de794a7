# Legible letters at 64 px within a few minutes on two cores.
defaults:
  - laptop
  - _self_

length: [400, 800, 2400, 4800]
checkpoints: 2
