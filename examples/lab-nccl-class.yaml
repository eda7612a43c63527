# Lab: a sound fabric, and a job that never set its traffic class.
protocol: roce
topology: {kind: rail, hosts: 8}
host: {gpus: 2, nics: 2}
jobs:
  - {collective: alltoall, size: 16MiB, env: {NCCL_IB_TC: 0}}
