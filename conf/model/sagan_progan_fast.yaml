# The tuned setting: small enough for a laptop.
defaults:
  - sagan_progan
  - _self_
  - override /schedule@_global_.schedule: laptop

architecture:
  channels: [64, 48, 32, 16, 16, 8, 8]
  critic_width: 0.5
  latent_size: 4
  weights: equalised
  attention: [32]
  attention_keys: 8
  conditioning: projection
  class_maps: [32]
  class_motion: true
recipe:
  optimizer: muon
  learning_rate: 2e-2
  critic_rate: 0.2
  momentum: 0.7
  reconstruction: 0.4
  penalty: 1
  one_sided: true
  penalty_every: 4
  average_images: 500
