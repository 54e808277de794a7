# @package _global_
# The paper's Table II: attention nowhere, at 64 px, at 128 px, and at both. Run it with -m.
defaults:
  - override /model: sagan_progan
  - override /data: gunji

schedule:
  resolution: 128

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.architecture.attention: "[],[64],[128],[64,128]"
