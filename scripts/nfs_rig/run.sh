#!/usr/bin/env bash
# Runs scripts of tests/cases through a real NFS client: that of a user-mode Linux, which boots once
# for each script and has no network but its own loopback. It needs Debian's user-mode-linux and
# busybox-static, and a debug build of mindfs, or another in $MINDFS.
#
#   run.sh CASE...
set -euo pipefail
rig=$(dirname "$(realpath "$0")")
project=$(realpath "$rig/../..")
target=${CARGO_TARGET_DIR:-$project/target}
mindfs=$(realpath -e "${MINDFS:-$target/debug/mindfs}")
: "${1:?usage: run.sh CASE...}"
bridge=$("$rig/build.sh" "$target/nfs-rig")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# passes CASE FOLDER: boots a guest for the case. The guest ends with its time, and its mount with it.
passes() {
    local case=$1 work=$2
    mkdir -p "$work/bin"
    ln -s "$mindfs" "$work/bin/mindfs"
    ln -s "$bridge" "$work/bin/bridge"
    cat "$project/tests/cases/prelude.sh" "$case" > "$work/case.sh"
    # As it halts, the kernel signals its whole process group, so it gets a session of its own.
    setsid --wait timeout --kill-after 5 240 linux.uml mem=512M rootfstype=hostfs rootflags=/ ro quiet \
        con=null con0=null,fd:1 uml_dir="$work" init="$rig/guest.sh" WORK="$work" \
        < /dev/null > "$work/console" 2>&1 || echo "The guest crashed or ran out of time." >> "$work/log"
    [ -e "$work/passed" ]
}

try() {
    local case=$1 work began=$SECONDS
    work=$(mktemp -d -p "$scratch")
    if grep -qx '# needs: pids' "$case"; then
        echo "SKIPPED $case: NFS names no process"
    elif passes "$case" "$work"; then
        echo "ok      $case ($((SECONDS - began)) s)"
    else
        printf 'FAILED  %s\n%s\n' "$case" "$(tail -n 20 "$work/console" "$work/log" 2>&1 | sed 's/^/    /')"
    fi
}

# A guest has one processor, so two run at a time.
{
    for case in "$@"; do
        while [ "$(jobs -rp | wc -l)" -ge 2 ]; do wait -n || true; done
        try "$case" &
    done
    wait
} | tee "$scratch/results"
passed=$(grep -c ^ok "$scratch/results" || true) skipped=$(grep -c ^SKIPPED "$scratch/results" || true)
echo "Over NFS, $passed of $# cases passed, and $skipped were skipped."
[ "$passed" -gt 0 ] && [ $((passed + skipped)) -eq $# ]
