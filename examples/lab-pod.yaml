# Lab: two racks, and NICs that have only their link-local GIDs, as in a pod without a network.
protocol: roce
topology: {kind: leaf-spine, hosts: 4, hosts_per_leaf: 2, spines: 2}
nic: {addresses: []}
jobs:
  - flows: [{src: h0, dst: h2, bytes: 1MB}]
