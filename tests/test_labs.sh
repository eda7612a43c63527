#!/bin/bash
# Each lab's commands, broken and mended, print what its page shows.
# shellcheck source=tests/exec/common.sh
. "$SOURCE_DIR/tests/exec/common.sh"
# shellcheck source=tests/pages.sh
. "$SOURCE_DIR/tests/pages.sh"
needs ibstat opensm ibnetdiscover ibv_rc_pingpong

for lab in $(verbsim examples | grep -o '^lab-[a-z-]*'); do
	run_pages "$SOURCE_DIR/docs/labs/${lab#lab-}.md"
	expect_text "$SOURCE_DIR/docs/labs/README.md" "(${lab#lab-}.md)"
done
[ -n "${lab-}" ] || fail "no lab is embedded"
