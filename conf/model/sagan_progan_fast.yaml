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
  penalty: 0.3
  penalty_every: 4
  average_images: 1000
