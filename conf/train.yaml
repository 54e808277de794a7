defaults:
  - _self_
  - hydra_quiet
  - schedule: paper  # first, so that a model may choose another
  - model: sagan_progan_fast
  - data: ???
  - trainer: single
  - logger: csv
  - experiment: null

model_name: ${hydra:runtime.choices.model}
run_dir: runs/${now:%Y-%m-%d_%H-%M-%S}  # give an earlier run's folder to resume it
tuning: 2  # rises when a release changes the defaults; a resumed run keeps its own
seed: 0
checkpoint_minutes: 5  # the longest time without a checkpoint

hydra:
  sweep:
    dir: ${run_dir}
    subdir: ${hydra.job.num}
  help:
    template: |
      Train a model: isl train data=NAME [model=NAME] [key=value ...]
      Sweep with -m, and print the whole config with --cfg job.

      $APP_CONFIG_GROUPS
