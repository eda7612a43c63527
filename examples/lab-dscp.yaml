# Lab: an incast in which one NIC trusts the VLAN tag, and not the DSCP.
protocol: roce
topology: {kind: star, hosts: 9}
switch: {buffer: 8MB}
nic: {timeout: 10}
devices:
  h3: {nic: {trust: pcp}}
jobs:
  - {pattern: incast, size: 4MB}
