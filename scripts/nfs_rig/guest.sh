#!/bin/bash
# The first process of the kernel that boot.sh starts. It runs the command in $WORK/$COMMAND, and powers off.
set -eu
export PATH=/usr/sbin:/usr/bin:/sbin:/bin TMPDIR=/run/tmp
trap 'sync; busybox poweroff -nf' EXIT

mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mkdir -p /run/work "$TMPDIR"
mount -t hostfs -o "${WORK:?}" hostfs /run/work
mountpoint -q /dev || mount -t devtmpfs devtmpfs /dev
ln -s /proc/self/fd /dev/fd
cd "/usr/lib/uml/modules/$(uname -r)"
# A line of this file has a module and then those that it needs, in the reverse of their order of loading.
for module in $(grep -E '/(fuse|nfsv3)\.ko:' modules.dep | tr -s ': ' '\n' | tac); do
    busybox insmod "$module"
done
cd /
bash "/run/work/${COMMAND:?}"
