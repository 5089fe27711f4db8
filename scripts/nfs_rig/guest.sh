#!/bin/bash
# The first process of the kernel that run.sh boots. It mounts an empty library over NFS, runs one
# case there, and powers off. Its root is the host's, read-only. $WORK is the host's folder with the
# programs and the case, and takes `log` and, if all went well, `passed`.
set -eu
export PATH=/run/work/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8 MINDFS_LOG=error
export HOME=/run/home TMPDIR=/run/tmp T=/run/home/scratch LIB=/run/home/library STATE=/run/home/state
export MINDNODE_DOCS_DIR=$LIB MINDFS_STATE_DIR=$STATE
trap 'sync /run/work/log; busybox poweroff -nf' EXIT

mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mkdir -p /run/work "$TMPDIR" "$T" "$LIB" "$HOME/mount"
mount -t hostfs -o "${WORK:?}" hostfs /run/work
exec > /run/work/log 2>&1
mountpoint -q /dev || mount -t devtmpfs devtmpfs /dev
ln -s /proc/self/fd /dev/fd
cd "/usr/lib/uml/modules/$(uname -r)"
# A line of this file has a module and then those that it needs, in the reverse of their order of loading.
for module in $(grep -E '/(fuse|nfsv4)\.ko:' modules.dep | tr -s ': ' '\n' | tac); do
    busybox insmod "$module"
done
busybox ip link set lo up

read -ra flags <<< "$(sed -n 's/^# flags: //p' /run/work/case.sh)"
# Without the right to mount, fuser turns to fusermount, which is the bridge.
FUSERMOUNT_PATH=/run/work/bin/bridge setpriv --bounding-set -sys_admin \
    mindfs mount "$HOME/mount" --habits nfs "${flags[@]}" &
until grep -q ^Mounted: /run/work/log; do
    kill -0 $!
    sleep 0.1
done
# The options are those of src/fuse/mod.rs. Apple's client keeps names, but not their absence.
mount -i -t nfs4 -o vers=4.1,actimeo=0,lookupcache=positive,sync,addr=127.0.0.1,clientaddr=127.0.0.1 \
    127.0.0.1:/mindfs "$HOME/mount"

cd "$HOME/mount"
[ "$(stat -f -c %T .)" = nfs ]
if bash /run/work/case.sh && ! grep -q panicked /run/work/log; then
    touch /run/work/passed
else
    cat .mindfs/errors
fi
