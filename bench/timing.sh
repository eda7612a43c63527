# shellcheck shell=bash
# Sourced by the benchmarks, whose argument is the build folder. Moves to a scratch folder.
set -euo pipefail
build=$(realpath "$1")
# shellcheck disable=SC2034 # the benchmarks use it
bench=$(realpath "$(dirname "$0")")
PATH=$build:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Adds a line of seconds and peak MB to the named log. A run that was cut off, with status 1, counts too.
measure() {
	local log=$1
	shift
	/usr/bin/time --quiet -o timing -f '%e %M' "$@" >output || [ $? = 1 ]
	awk '{ print $1, $2 * 1024 / 1e6 }' timing >>"$log"
}

# The median seconds of a log, or nothing if there is none.
seconds() {
	[ ! -f "$1" ] || sort -n "$1" | awk '{ seconds[NR] = $1 } END { print seconds[int((NR + 1) / 2)] }'
}

megabytes() {
	sort -k2n "$1" | awk 'END { print $2 }'
}

# Takes a log and the result of its run.
ns_per_hop() {
	ratio 0 "$(seconds "$1")e9" "$(jq .totals.data_packet_hops "$2")"
}

# Takes a number of decimals and two figures. Prints their ratio, or a dash if one is missing.
ratio() {
	awk -v over="$2" -v under="$3" "BEGIN { if (over && under) printf \"%.$1f\", over / under; else printf \"-\" }"
}
