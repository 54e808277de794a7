# The generation paper's model. docs/models.md explains each key.
_target_: isl_lightning.gan.progan.ProgressiveGan
architecture:
  _target_: isl_lightning.gan.architecture.Architecture
  channels: [512, 512, 512, 256, 128, 64, 32]  # from 8 px up; an eighth entry adds 1024 px
  max_channels: null
  latent_size: 512
  embedding_size: 128
  weights: standardised
  attention: [64, 128]
  attention_keys: null
  conditioning: plane
  learned_alpha: false
recipe:
  _target_: isl_lightning.gan.recipe.Recipe
  learning_rate: 1e-3
  betas: [0.0, 0.99]
  penalty: 10
  penalty_every: 1
  one_sided: false
  drift: 1e-3
  average_images: 0
