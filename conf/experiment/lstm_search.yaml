# @package _global_
# The recognition paper's search, for the lowest validation loss. It needs the extra `search`.
defaults:
  - override /model: lstm
  - override /hydra/sweeper: optuna

units: 64
model:
  layers:
    lstm: ["${units}", "${units}", "${units}"]

hydra:
  mode: MULTIRUN
  sweeper:
    direction: minimize
    n_trials: 20
    n_jobs: 1
    sampler:
      seed: 0
    params:
      units: choice(32, 64, 128, 256)
      model.layers.activation: choice(relu, tanh, gelu)
      model.layers.dropout: interval(0, 0.5)
      model.recipe.bias_penalty: tag(log, interval(1e-6, 1e-2))
