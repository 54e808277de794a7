# Weights & Biases, beside the CSV files. Arguments of wandb.init.
wandb:
  project: isl-lightning
  entity: null
  mode: null  # offline keeps everything on this machine
