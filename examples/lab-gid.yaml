# Lab: NICs that use GID index 2, which is RoCEv1, on a routed fabric.
protocol: roce
topology: {kind: leaf-spine, hosts: 4, hosts_per_leaf: 2, spines: 2}
nic: {gid_index: 2}
jobs:
  - flows: [{src: h0, dst: h1, bytes: 1MB}, {src: h0, dst: h2, bytes: 1MB}]
