defaults:
  - images
  - _self_

_target_: isl_lightning.data.datamodules.Isl165DataModule
root: data/isl165
