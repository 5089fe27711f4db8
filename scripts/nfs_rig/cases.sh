#!/bin/bash
# Runs each case that no other runner has taken, on a fresh mount. FOLDER has the programs in `bin`, and a
# folder for each case. That holds `case.sh`, and takes `log` and, if all went well, `passed`.
#
#   cases.sh kernel|libnfs FOLDER
set -eu
rig=$(dirname "$(realpath "$0")")
export CLIENT=$1 PATH=$2/bin:$PATH LC_ALL=C.UTF-8 MINDFS_LOG=error PORT=2049
export SAMPLES=$rig/../../tests/formats SCRIPTS=$rig/..
busybox ip link set lo up

# run_case FOLDER: mounts an empty library as a Mac would, and runs the folder's case at its root.
run_case() {
    local folder=$1 flags
    HOME=$(mktemp -d)
    export HOME T=$HOME/scratch LIB=$HOME/library STATE=$HOME/state RELAY=$HOME/relay
    export MINDNODE_DOCS_DIR=$LIB MINDFS_STATE_DIR=$STATE
    mkdir "$T" "$LIB"
    read -ra flags <<< "$(sed -n 's/^# flags: //p' "$folder/case.sh")"
    MINDFS_MAC_ROOT=$rig/mac timeout --foreground --kill-after 20 150 mindfs mount "$HOME/mount" "${flags[@]}" &
    local server=$!
    until grep -q ^Mounted: "$folder/log"; do
        kill -0 $server || return 0
        sleep 0.05
    done
    if (cd "$HOME/mount" && timeout --kill-after 5 120 bash "$folder/case.sh"); then
        grep -q panicked "$folder/log" || touch "$folder/passed"
    else
        timeout 5 tail -n 4 "$HOME/mount/.mindfs/errors" || true
    fi
    kill $server || true
    wait $server || true
    kill "$(cat "$RELAY")"
    rm -rf --one-file-system "$HOME"
}

for folder in "$2"/case-*; do
    # Making a folder is atomic, so each case goes to one runner.
    mkdir "$folder/taken" 2> /dev/null || continue
    began=$SECONDS PORT=$((PORT + 1))
    run_case "$folder" > "$folder/log" 2>&1
    echo $((SECONDS - began)) > "$folder/seconds"
    sync "$folder/log" "$folder/seconds"
done
