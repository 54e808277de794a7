# For the tuned model on a CPU. It stops at 64 px unless `resolution` says otherwise.
_target_: isl_lightning.gan.schedule.Schedule
batch: 8
length: [400, 800, 6000, 24000, 24000]
unit: images
fade: 0.15
settle: 0
anneal: 0.6
balanced: true
checkpoints: 4
resolution: null
max_resolution: 64
