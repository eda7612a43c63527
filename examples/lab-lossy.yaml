# Lab: an incast on a lossy fabric, with NICs that go back after each loss.
protocol: roce
topology: {kind: star, hosts: 9}
switch: {buffer: 2MB, pfc: {priorities: []}}
nic: {pfc: {priorities: []}, timeout: 10}
jobs:
  - {pattern: incast, size: 4MB}
