defaults:
  - _self_
  - hydra_quiet
  - data: videos

to: ???  # a new .npz file

hydra:
  help:
    template: |
      Save the landmarks of a set of videos: isl extract [data=NAME] data.root=PATH to=FILE.npz

      $CONFIG
