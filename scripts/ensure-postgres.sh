#!/bin/sh
# Installs a Postgres server with the system's package manager, unless there is
# one already where internal/localpg looks for it.
set -eu

oldest=13

fail() {
	echo "$*" >&2
	exit 1
}

holds_postgres() {
	[ -x "$1/initdb" ] || return 1
	major=$("$1/postgres" --version 2>/dev/null | sed -n 's/^postgres (PostgreSQL) \([0-9]*\).*/\1/p')
	[ "${major:-0}" -ge "$oldest" ]
}

installed() (
	IFS=:
	for dir in $PATH \
		/usr/lib/postgresql/*/bin \
		/usr/pgsql-*/bin \
		/usr/libexec/postgresql* \
		/opt/homebrew/opt/postgresql*/bin \
		/usr/local/opt/postgresql*/bin \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin \
		/Applications/Postgres.app/Contents/Versions/*/bin; do
		if holds_postgres "$dir"; then return 0; fi
	done
	return 1
)

has() { command -v "$1" >/dev/null; }

run() {
	echo "+ $*"
	"$@" || fail "That failed. $by_hand"
}

as_root() {
	if [ "$(id -u)" = 0 ]; then run "$@"; else run sudo "$@"; fi
}

by_hand="Install a Postgres server of version $oldest or newer, or set PINION_POSTGRES_BIN to the bin folder of one."

if [ -n "${PINION_POSTGRES_BIN:-}" ]; then
	holds_postgres "$PINION_POSTGRES_BIN" ||
		fail "PINION_POSTGRES_BIN is $PINION_POSTGRES_BIN, which has no initdb and postgres of version $oldest or newer; correct it or unset it."
	exit 0
fi
if installed; then exit 0; fi

echo "No Postgres server was found, so it will be installed with the system's package manager."
echo "Pinion runs a private one from its programs, and uses no database that the package may start."
if has apt-get; then
	as_root apt-get update
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql
elif has dnf; then
	as_root dnf install -y postgresql-server
elif has apk; then
	as_root apk add postgresql
elif has pacman; then
	as_root pacman -S --needed --noconfirm postgresql
elif has brew; then
	run brew install postgresql@17
else
	fail "None of apt-get, dnf, apk, pacman and brew is here. $by_hand"
fi
installed || fail "The package did not provide a server that Pinion can use. $by_hand"
