# The paper's baseline: the same model without attention.
defaults:
  - sagan_progan
  - _self_

architecture:
  attention: []
