#!/bin/bash
# Replays the fuzzers' seeds, and the inputs with which they once found a fault.
# shellcheck source=tests/common.sh
. "$SOURCE_DIR/tests/common.sh"

for folder in "$SOURCE_DIR"/tests/fuzz/inputs/*; do
	FUZZ_TARGET=${folder##*/} "$BUILD_DIR/tests/fuzz" "$folder"/* || fail "the last input that is named above"
done
