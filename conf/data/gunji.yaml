defaults:
  - images
  - _self_

_target_: isl_lightning.data.datamodules.GunjiDataModule
root: data/gunji
