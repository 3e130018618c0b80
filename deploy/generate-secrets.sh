#!/bin/sh
# Writes a facility's passwords to a file that only its owner can read: .env unless one is named.
set -eu
file=${1:-.env}
if [ -e "$file" ]; then
    echo "$file exists and is kept: the servers' data are tied to the passwords in it." >&2
    exit 0
fi

secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

umask 077
broker_password=$(secret)
cat >"$file" <<END
BROKER_PASSWORD=$broker_password
BLOB_SECRET_KEY=$(secret)
DATABASE_PASSWORD=$(secret)
KEDA_BROKER_URL=http://cellwarden:$broker_password@rabbitmq.cellwarden.svc:15672/
END
