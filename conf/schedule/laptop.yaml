# For the tuned model on a CPU. It stops at 64 px unless `resolution` says otherwise.
_target_: isl_lightning.gan.schedule.Schedule
batch: [8, 8, 8, 16, 8, 8, 4, 4]
length: [2400, 9600, 20000, 48000, 24000, 16000, 16000, 16000]
unit: images
fade: 0.2
checkpoints: 4
resolution: null
max_resolution: 64
