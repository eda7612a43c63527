# Lab: four nodes on two InfiniBand rails, and nothing to manage them.
topology: {kind: rail, hosts: 4}
host: {gpus: 2, nics: 2}
subnet_manager: none
jobs:
  - {collective: all_reduce, size: 16MiB}
