defaults:
  - single
  - _self_

strategy: ddp
devices: auto  # on each node: every GPU, or a number of GPUs or CPU processes
num_nodes: 1
