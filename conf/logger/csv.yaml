# CSV files in the run folder, and nothing else.
wandb: null
