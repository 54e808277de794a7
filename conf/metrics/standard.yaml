# With the Inception weights behind published figures. `inception` may name a local copy of them.
defaults:
  - full
  - _self_

standard: true
