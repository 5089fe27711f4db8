#!/bin/sh
# Has the client that $CLIENT names mount a server, whose ADDRESS is as socat names it. Neither client can
# use a Unix socket, so a relay listens at $PORT on loopback. Its process ID goes into the file $RELAY.
#
#   mount.sh ADDRESS POINT
set -eu
address=$1 point=$2
socat "TCP-LISTEN:${PORT:?},bind=127.0.0.1,reuseaddr,nodelay,fork" "$address" < /dev/null > /dev/null 2>&1 &
echo $! > "${RELAY:?}"
until grep -q "^ *[0-9]*: 0100007F:$(printf %04X "$PORT") 00000000:0000 0A" /proc/net/tcp; do sleep 0.02; done
if [ "${CLIENT:?}" = libnfs ]; then
    exec libnfs_mount "nfs://127.0.0.1/?nfsport=$PORT&mountport=$PORT" "$point"
fi
# These are Linux's names for what mindfs asks of a Mac. Apple's client keeps names, but not their absence.
options=vers=3,proto=tcp,mountproto=tcp,port=$PORT,mountport=$PORT,addr=127.0.0.1,nolock,noacl
exec mount -i -t nfs -o "$options,sync,hard,actimeo=0,lookupcache=positive,rsize=65536,wsize=65536" 127.0.0.1:/ "$point"
