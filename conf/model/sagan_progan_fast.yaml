# The tuned setting: small enough for a laptop.
defaults:
  - sagan_progan
  - _self_
  - override /schedule@_global_.schedule: laptop

architecture:
  channels: [64, 48, 32, 16, 16, 8, 8]
  latent_size: 32
  embedding_size: 64
  weights: equalised
  attention: [32]
  attention_keys: 8
  conditioning: projection
recipe:
  learning_rate: 8e-3
  penalty: [0.5, 0.5, 1, 3]  # weak at first to learn fast, stronger from 64 px to stay steady
  one_sided: true
  penalty_every: 4
  average_images: 1500
