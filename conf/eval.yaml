defaults:
  - _self_
  - hydra_quiet
  - data: null  # the run's own
  - metrics: quick  # full when there is a GPU
  - logger: csv

run_dir: null  # a run, or a folder of runs to compare; null is the latest in runs/
resolution: null  # a stage, or a list of them; null is the last
checkpoint: last  # or best
part: test  # of a recogniser's data; val is for choosing settings
text: null  # a UTF-8 file to read back; null is the built-in paragraph
seed: 0

data:  # what is not null here replaces the run's own setting
  root: null
  labels: null
  cache_dir: null
  cache_gb: null

judge:
  path: null  # a run of model=judge; null trains one with the settings below, and caches it
  _target_: isl_lightning.judge.module.JudgeRecipe
  weights: timm/inception_v3.tv_in1k
  input_side: 160
  views_per_class: 30

hydra:
  help:
    template: |
      Score a run, or compare a sweep: isl eval [run_dir=DIR] [metrics=NAME] [key=value ...]

      $CONFIG
