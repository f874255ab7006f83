#!/bin/sh
# Runs the generators of the given packages, and fails if that changes a file.
# It compares with the work tree, not with HEAD, so uncommitted edits are fine.
set -eu

checksums() {
	find . -type f ! -path './.git/*' ! -path './bin/*' ! -path './dist/*' -exec cksum {} + | sort
}

before=$(checksums)
go generate "$@"
stale=$(printf '%s\n' "$before" "$(checksums)" | sort | uniq -u | cut -d ' ' -f 3- | sort -u)
if [ -n "$stale" ]; then
	printf 'These generated files were stale. They are rewritten now; commit them.\n%s\n' "$stale" >&2
	exit 1
fi
