# A throwaway Postgres on loopback. Source this; start_postgres sets postgres_url.

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# Postgres refuses to run as root.
as_postgres_owner() { if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi; }

install_packages() {
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

start_postgres() {
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || install_packages postgresql
  postgres_bin=$(dirname "$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -1)")
  postgres_home=$(as_postgres_owner mktemp -d /tmp/graphium-postgres.XXXXXX)
  local port
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  as_postgres_owner "$postgres_bin/initdb" -D "$postgres_home/data" -U graphium -A trust -E UTF8 --locale=C.UTF-8 >/dev/null
  as_postgres_owner "$postgres_bin/pg_ctl" -D "$postgres_home/data" -l "$postgres_home/log" -w start \
    -o "-p $port -k $postgres_home -c listen_addresses=127.0.0.1 ${POSTGRES_OPTIONS--c fsync=off}" >/dev/null
  postgres_url="postgres://graphium@127.0.0.1:$port/postgres"
}

stop_postgres() {
  [ -n "${postgres_home:-}" ] || return 0
  as_postgres_owner "$postgres_bin/pg_ctl" -D "$postgres_home/data" -m immediate stop >/dev/null || true
  rm -rf "$postgres_home"
}
