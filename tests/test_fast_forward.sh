#!/bin/bash
# --fast-forward against the same run with every packet.
# shellcheck source=tests/common.sh
. "$SOURCE_DIR/tests/common.sh"

# Takes the least share that must be skipped, a scenario and options. Times must be within 1%, and packets within 3%.
agrees() {
	echo "$2" >scenario.yaml
	verbsim run scenario.yaml "${@:3}" --json full.json >/dev/null || [ $? = 1 ]
	verbsim run scenario.yaml "${@:3}" --fast-forward --json fast.json >text || [ $? = 1 ]
	expect_text text 'Fast-forward skipped'
	jq -n --slurpfile full full.json --slurpfile fast fast.json '
		def times: [.time_us, (.jobs[] | .time_us, .iteration_us, .flows[]?.fct_us, .rows[]?.time_us) | values];
		def counts: [.totals.data_packet_hops, (.jobs[] | .counters.wire_bytes, .rows[]?.wire_GBps)];
		def error(of): [[$fast[0], $full[0] | of] | transpose[] | .[0] / .[1] - 1 | fabs] | max;
		{time: error(times), count: error(counts), same: ($fast[0].status == $full[0].status), share: $fast[0].fast_forward.share}' >errors
	jq -c . errors
	expect_json errors ".same and .time < 0.01 and .count < 0.03 and .share >= $1"
}

star='topology: {kind: star, hosts: 4}'
racks='topology: {kind: leaf-spine, hosts: 8, hosts_per_leaf: 2, spines: 2}'
write='{src: 0, dst: 1, bytes: 400MB'

agrees 0.9 "{$star, jobs: [{flows: [$write}, {src: 2, dst: 3, bytes: 200MB, start: 100us}]}]}"
agrees 0.9 "{$star, jobs: [{flows: [$write, message_size: 64KiB}]}]}" --set protocol=roce --csv tables
agrees 0.5 "{$star, window: 1ms, jobs: [{flows: [$write, message_size: 50MB, qps: 2}]}]}"
agrees 0.5 "{$star, jobs: [{flows: [$write}]}], until: 5ms}"
agrees 0.5 "{$star, jobs: [{flows: [$write}]}], faults: [{at: 3ms, for: 4ms, link: [h0, s0], rate: 100G}]}"
agrees 0 "{$star, nic: {timeout: 8}, jobs: [{flows: [$write}]}], faults: [{at: 3ms, for: 1ms, link: [h0, s0], loss: 0.0001}]}"
agrees 0 "{$star, jobs: [{flows: [$write}]}, {start: 3ms, flows: [{src: 2, dst: 1, bytes: 100MB}]}]}"
for protocol in infiniband roce; do
	agrees 0 "{$star, jobs: [{pattern: incast, size: 100MB}]}" --set protocol=$protocol
	agrees 0 "{$racks, jobs: [{pattern: permutation, size: 60MB}]}" --set protocol=$protocol
	agrees 0.8 "{$racks, jobs: [{collective: alltoall, size: 1MiB, iterations: 100}]}" --set protocol=$protocol
done
agrees 0.3 "{$star, jobs: [{collective: all_reduce, size: 1GiB, algorithm: tree}]}"
agrees 0.3 "{$star, jobs: [{collective: all_reduce, size: 1GiB, algorithm: ring}]}"
agrees 0.7 "{$racks, jobs: [{collective: all_reduce, sizes: {from: 256KiB, to: 512KiB}, iterations: 100}],
	faults: [{at: 2ms, link: [h0, leaf0], rate: 100G}]}"

expect_status 2 verbsim run incast --fast-forward --pcap all.pcap
expect_status 2 verbsim trace incast --from h0 --to h1 --fast-forward
