# Lists run from 8 to 1024 px. The batch is the global one, over all processes.
_target_: isl_lightning.gan.schedule.Schedule
batch: [32, 32, 32, 32, 16, 16, 8, 4]
length: [50, 50, 45, 45, 35, 30, 30, 25]
unit: epochs
fade: 0.5  # the share of a stage over which alpha rises
settle: 0  # a further share of the last stage, on each class's most typical images
anneal: 0  # the share of the last stage over which the generator's rate falls to 0
balanced: false  # show every class equally often
checkpoints: 10  # a stage
resolution: null  # the last stage; null is the data's own, up to max_resolution
max_resolution: 1024
