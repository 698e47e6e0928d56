#!/usr/bin/env bash
# Runs PostgreSQL, MariaDB and an S3 server (SeaweedFS) on loopback, for the tests.
#
#   tests/servers.sh install          needs root, apt-get and micromamba
#   eval "$(tests/servers.sh start)"  sets the variables that the tests read
#   tests/servers.sh stop
set -euo pipefail

home=${BWC_SERVERS:-/tmp/bwc-servers}
run=$home/run
password=s3cret-for-tests

install() {
	if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || [ ! -x /usr/sbin/mariadbd ]; then
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql mariadb-server
	fi
	[ -x "$home/env/bin/weed" ] || micromamba create -y -q -p "$home/env" -c conda-forge seaweedfs
}

# PostgreSQL refuses to run as root.
postgres() {
	local bin=(/usr/lib/postgresql/*/bin) as=()
	[ "$(id -u)" != 0 ] || as=(runuser -u postgres --)
	(cd / && "${as[@]}" "${bin[-1]}/$1" "${@:2}")
}

await() {
	for _ in $(seq 300); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.2
	done
	echo "no answer to $1; see the logs in $run" >&2
	return 1
}

start() {
	stop
	mkdir -p "$run"/{postgres,mariadb,s3}

	cat >"$run/s3.json" <<-JSON
		{"identities": [{"name": "bwc", "actions": ["Admin", "Read", "Write", "List"],
		  "credentials": [{"accessKey": "bwc", "secretKey": "$password"}]}]}
	JSON
	"$home/env/bin/weed" server -dir="$run/s3" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.port=19333 -volume.port=19334 \
		-filer.port=19335 -master.volumeSizeLimitMB=64 -volume.max=100 -volume.minFreeSpace=0 -master.telemetry=false \
		-s3 -s3.port=19336 -s3.config="$run/s3.json" >"$run/s3.log" 2>&1 &
	echo $! >"$run/s3.pid"

	[ "$(id -u)" != 0 ] || chown postgres "$run/postgres"
	echo "$password" >"$run/password"
	postgres initdb -D "$run/postgres" -U bwc -A scram-sha-256 --pwfile="$run/password" -E UTF8 --no-sync >"$run/postgres.log"
	postgres pg_ctl -D "$run/postgres" -l "$run/postgres/log" -w start \
		-o "-p 15432 -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off" >>"$run/postgres.log"

	local mariadb=(--no-defaults --datadir="$run/mariadb" --user="$(id -un)")
	mariadb-install-db "${mariadb[@]}" --skip-test-db >"$run/mariadb.log" 2>&1
	/usr/sbin/mariadbd "${mariadb[@]}" --bind-address=127.0.0.1 --port=13306 --socket="$run/mariadb.sock" --skip-name-resolve >>"$run/mariadb.log" 2>&1 &
	echo $! >"$run/mariadb.pid"
	await mariadb --no-defaults --socket="$run/mariadb.sock" \
		-e "CREATE DATABASE bwc CHARACTER SET utf8mb4; GRANT ALL ON bwc.* TO bwc@'127.0.0.1' IDENTIFIED BY '$password'"

	await curl -sf --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 --user "bwc:$password" -X PUT http://127.0.0.1:19336/bwc

	echo "export BWC_TEST_POSTGRES=postgres://bwc:$password@127.0.0.1:15432/postgres"
	echo "export BWC_TEST_MYSQL=mysql://bwc:$password@127.0.0.1:13306/bwc"
	echo "export BWC_TEST_S3=http://bwc:$password@127.0.0.1:19336/bwc"
}

stop() {
	[ ! -f "$run/postgres/postmaster.pid" ] || postgres pg_ctl -D "$run/postgres" -m immediate stop >/dev/null || true
	for file in "$run"/*.pid; do
		# The number may have passed to another process since.
		if [ -f "$file" ] && grep -qsF "$run" "/proc/$(cat "$file")/cmdline"; then
			kill -9 "$(cat "$file")"
		fi
	done
	rm -rf "$run"
}

case ${1:-} in
install | start | stop) "$1" ;;
*) echo "usage: $0 install|start|stop" >&2 && exit 2 ;;
esac
