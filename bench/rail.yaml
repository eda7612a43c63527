# DGX H100 nodes on rails, for bench/scale, which sets their number and the job.
protocol: roce
topology: {kind: rail, hosts: 8192}
host: {model: dgx-h100}
switch: {model: sn5600}
link: {rate: 400G, length: 30m}
jobs: [{collective: all_reduce, algorithm: tree, size: 16MiB}]
