#!/usr/bin/env bash
# Runs scripts of tests/cases through mindfs's NFS server and a real client: Linux's own, or libnfs.
# It runs as root, and needs a debug build of mindfs, or another in $MINDFS. It also needs Debian's socat
# and, for the two clients, user-mode-linux and busybox-static, or libnfs-dev and libfuse3-dev.
#
#   run.sh kernel|libnfs CASE...
set -euo pipefail
rig=$(dirname "$(realpath "$0")")
project=$(realpath "$rig/../..")
mindfs=$(realpath -e "${MINDFS:-${CARGO_TARGET_DIR:-$project/target}/debug/mindfs}")
: "${2:?usage: run.sh kernel|libnfs CASE...}"
client=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin"
ln -s "$mindfs" "$work/bin/mindfs"

cases=()
for case in "$@"; do
    reason=$(sed -En "s/^# not (over NFS|through $client): //p; s/^# needs: pids$/NFS names no process/p" "$case")
    if [ -n "$reason" ]; then
        echo "SKIPPED $case: $reason"
    else
        mkdir "$work/case-${#cases[@]}"
        cat "$project/tests/cases/prelude.sh" "$case" > "$work/case-${#cases[@]}/case.sh"
        cases+=("$case")
    fi
done

if [ "$client" = libnfs ]; then
    read -ra libraries <<< "$(pkg-config --cflags --libs fuse3 libnfs)"
    cc -Wall -Wextra -Werror -D_FILE_OFFSET_BITS=64 -o "$work/bin/libnfs_mount" "$rig/libnfs_mount.c" "${libraries[@]}"
    # Each has a network of its own, so that no one else can reach its relay.
    for runner in 1 2 3 4; do
        unshare --net "$rig/cases.sh" libnfs "$work" > "$work/console-$runner" 2>&1 &
    done
else
    # A guest has one processor, and a case mostly waits.
    for runner in 1 2 3; do
        "$rig/boot.sh" "$work" "$rig/cases.sh" kernel /run/work > "$work/console-$runner" 2>&1 &
    done
fi
wait

passed=0
for index in "${!cases[@]}"; do
    folder=$work/case-$index
    if [ -e "$folder/passed" ] && [ -e "$folder/seconds" ]; then
        echo "ok      ${cases[index]} ($(cat "$folder/seconds") s)"
        passed=$((passed + 1))
    else
        printf 'FAILED  %s\n%s\n' "${cases[index]}" "$({ cat "$folder/log" || cat "$work"/console-*; } 2>&1 | tail -n 12 | sed 's/^/    /')"
    fi
done
echo "Through $client, $passed of $# cases passed, and $(($# - ${#cases[@]})) were skipped."
[ "$passed" -gt 0 ] && [ "$passed" -eq ${#cases[@]} ]
