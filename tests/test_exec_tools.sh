#!/bin/bash
# Debian's own verbs programs measure the simulated fabric.
# shellcheck source=tests/exec/common.sh
. "$SOURCE_DIR/tests/exec/common.sh"
# shellcheck source=tests/exec/tools.sh
. "$SOURCE_DIR/tests/exec/tools.sh"
needs ibstat ibv_rc_pingpong rping ib_write_bw

# A user's own path lacks Debian's /usr/sbin.
PATH=$scratch/bin:/usr/bin:/bin script_gives 0 ibstat

for protocol in infiniband roce; do
	check_tools
	pair 'ib_write_bw --report_gbits -n 1000' --set link.rate=100G
	expect_near "$(column 4)" "100 * $(payload_share)"
	pair 'ib_write_bw --report_gbits -b -n 1000'
	expect_near "$(column 4)" "800 * $(payload_share)"
	pair 'ib_write_bw --report_gbits -a -n 8'
	[ "$(grep -cE '^ [0-9]+ +8 ' out)" = 23 ] || fail "not every size: $(cat out)"
	expect_near "$(column 4)" "400 * $(payload_share)"
	pair 'ib_write_bw --report_gbits -D 1' --set link.rate=10G --skip-payload 64KiB
	expect_near "$(column 4)" "10 * $(payload_share)"

	# Two cables, each 95 m longer, at 5 ns a metre.
	pair 'ib_write_lat -n 50'
	short=$(column 5)
	expect_between 1 "$short" 2
	pair 'ib_write_lat -n 50' --set link.length=100m
	expect_near "$(column 5)" "($short + 0.95)"
done
