#!/bin/bash
# The first process of the kernel that run.sh boots. It runs each case on a fresh mount over NFS, and
# powers off. Its root is the host's, read-only. $WORK is the host's folder with the programs and with
# a folder for each case. That folder holds `case.sh`, and takes `log` and, if all went well, `passed`.
set -eu
export PATH=/run/work/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8 MINDFS_LOG=error TMPDIR=/run/tmp
trap 'busybox poweroff -nf' EXIT

mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mkdir -p /run/work "$TMPDIR"
mount -t hostfs -o "${WORK:?}" hostfs /run/work
mountpoint -q /dev || mount -t devtmpfs devtmpfs /dev
ln -s /proc/self/fd /dev/fd
cd "/usr/lib/uml/modules/$(uname -r)"
# A line of this file has a module and then those that it needs, in the reverse of their order of loading.
for module in $(grep -E '/(fuse|nfsv4)\.ko:' modules.dep | tr -s ': ' '\n' | tac); do
    busybox insmod "$module"
done
busybox ip link set lo up

# run_case FOLDER: mounts an empty library, and runs the folder's case at its root.
run_case() {
    local folder=$1 flags
    export HOME=/run/home-${folder##*/}
    export T=$HOME/scratch LIB=$HOME/library STATE=$HOME/state
    export MINDNODE_DOCS_DIR=$LIB MINDFS_STATE_DIR=$STATE
    mkdir -p "$T" "$LIB" "$HOME/mount"
    read -ra flags <<< "$(sed -n 's/^# flags: //p' "$folder/case.sh")"
    # Without the right to mount, fuser turns to fusermount, which is the bridge.
    FUSERMOUNT_PATH=/run/work/bin/bridge setpriv --bounding-set -sys_admin \
        mindfs mount "$HOME/mount" --habits nfs "${flags[@]}" &
    until grep -q ^Mounted: "$folder/log"; do
        kill -0 $!
        sleep 0.1
    done
    # The options are those of src/fuse/mod.rs. Apple's client keeps names, but not their absence.
    mount -i -t nfs4 -o vers=4.1,actimeo=0,lookupcache=positive,sync,addr=127.0.0.1,clientaddr=127.0.0.1 \
        127.0.0.1:/mindfs "$HOME/mount"
    cd "$HOME/mount"
    [ "$(stat -f -c %T .)" = nfs ]
    if timeout --kill-after 5 200 bash "$folder/case.sh" && ! grep -q panicked "$folder/log"; then
        touch "$folder/passed"
    else
        timeout 5 cat .mindfs/errors || true
    fi
    cd /
    umount -f "$HOME/mount"
    # The bridge ends when mindfs does, and the next one needs its port.
    kill -9 $!
    while busybox pidof bridge > /dev/null; do sleep 0.1; done
}

for folder in /run/work/case-*; do
    # Making a folder is atomic, so each case goes to one guest.
    mkdir "$folder/taken" 2> /dev/null || continue
    began=$SECONDS
    run_case "$folder" > "$folder/log" 2>&1
    echo $((SECONDS - began)) > "$folder/seconds"
    sync "$folder/log" "$folder/seconds"
done
