# Lab: a 400G NIC whose data crosses between CPU sockets.
topology: {kind: star, hosts: 2}
host: {pcie: gen5x16}
devices:
  h1: {host: {numa: remote}}
jobs:
  - flows: [{src: h0, dst: h1, bytes: 100MB}]
