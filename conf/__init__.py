"""Hydra configs. This folder is installed as `isl_lightning.conf`."""
