defaults:
  - quick
  - _self_

samples: 10000
per_class: 40
dinov2_side: 224
