# For the tuned model on a CPU. It stops at 64 px unless `resolution` says otherwise.
_target_: isl_lightning.gan.schedule.Schedule
batch: 8
length: [2000, 8000, 12000, 40000, 24000]
unit: images
fade: 0.15
settle: 0.2
checkpoints: 4
resolution: null
max_resolution: 64
