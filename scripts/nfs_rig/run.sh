#!/usr/bin/env bash
# Runs scripts of tests/cases through a real NFS client: that of a user-mode Linux, which has no network
# but its own loopback. It needs Debian's user-mode-linux and busybox-static, and a debug build of
# mindfs, or another in $MINDFS.
#
#   run.sh CASE...
set -euo pipefail
rig=$(dirname "$(realpath "$0")")
project=$(realpath "$rig/../..")
target=${CARGO_TARGET_DIR:-$project/target}
mindfs=$(realpath -e "${MINDFS:-$target/debug/mindfs}")
: "${1:?usage: run.sh CASE...}"
bridge=$("$rig/build.sh" "$target/nfs-rig")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin"
ln -s "$mindfs" "$work/bin/mindfs"
ln -s "$bridge" "$work/bin/bridge"

cases=()
for case in "$@"; do
    if grep -qx '# needs: pids' "$case"; then
        echo "SKIPPED $case: NFS names no process"
    elif reason=$(sed -n 's/^# not over NFS: //p' "$case") && [ -n "$reason" ]; then
        echo "SKIPPED $case: $reason"
    else
        mkdir "$work/case-${#cases[@]}"
        cat "$project/tests/cases/prelude.sh" "$case" > "$work/case-${#cases[@]}/case.sh"
        cases+=("$case")
    fi
done

# A guest has one processor, so two share the cases. A guest's mounts end with its time.
for guest in 1 2; do
    # As it halts, the kernel signals its whole process group, so it gets a session of its own.
    setsid --wait timeout --kill-after 5 900 linux.uml mem=512M rootfstype=hostfs rootflags=/ ro quiet \
        con=null con0=null,fd:1 uml_dir="$work" init="$rig/guest.sh" WORK="$work" \
        < /dev/null > "$work/console-$guest" 2>&1 || echo "Guest $guest crashed or ran out of time." &
done
wait

passed=0
for index in "${!cases[@]}"; do
    folder=$work/case-$index
    if [ -e "$folder/passed" ] && [ -e "$folder/seconds" ]; then
        echo "ok      ${cases[index]} ($(cat "$folder/seconds") s)"
        passed=$((passed + 1))
    else
        printf 'FAILED  %s\n%s\n' "${cases[index]}" "$(tail -n 20 "$work"/console-* "$folder/log" 2>&1 | sed 's/^/    /')"
    fi
done
echo "Over NFS, $passed of $# cases passed, and $(($# - ${#cases[@]})) were skipped."
[ "$passed" -gt 0 ] && [ "$passed" -eq ${#cases[@]} ]
