# Only to see that everything runs: three steps a stage, two of them in the fade.
_target_: isl_lightning.gan.schedule.Schedule
batch: 2
length: 3
unit: steps
fade: 0.5
settle: 0
anneal: 0
balanced: false
checkpoints: 1
resolution: null
max_resolution: 1024
