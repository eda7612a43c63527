# shellcheck shell=bash
# Runs the examples on pages of the docs. A file's block that starts with a comment "NAME" is saved under that name. In a
# console block each "$ " line is run, and the lines below it must all be in its output.
run_pages() {
	local page line block file commands=0
	for page; do
		block='' file=''
		while IFS= read -r line; do
			case $block/$line in
			*/'```'*) block=${line#'```'} file='' ;;
			yaml/* | csv/* | goal/*)
				[ -n "$file" ] || { file=${line#* } && : >"$file"; }
				printf '%s\n' "$line" >>"$file"
				;;
			console/'$ '*)
				commands=$((commands + 1))
				bash -c "${line#'$ '}" </dev/null >out 2>&1 || [ $? -le 2 ] || fail "$page: $line"
				;;
			console/...) ;;
			console/*) grep -qxF -- "$line" out || fail "$page shows '$line', and the output is: $(cat out)" ;;
			esac
		done <"$page"
	done
	[ "$commands" -gt 0 ] || fail "no example was found"
}
