#!/bin/sh
# Claims the best task that is ready and is no one else's, and prints what to read first.
# Several agents can run this at once, and each gets a task of its own.
#
#   claim-next.sh ~/MindMaps/Plan ana
set -eu

map=${1:?usage: claim-next.sh MAP NAME}
name=${2:?usage: claim-next.sh MAP NAME}

# The fourth column has the assignees. A task that is meant for others is left to them.
ready=$(ME="@$name" awk -F '\t' '
    $4 == "" || index(tolower(" " $4 " "), tolower(" " ENVIRON["ME"] " ")) { print $2 }
' "$map/.mindfs/ready")
# The path of a name is the path of the map, with .mindfs/as/NAME put in at the root of the mount.
root=$(cd "$map" && pwd -P) below=
until [ -d "$root/.mindfs/as" ]; do
    [ -n "$root" ] || { echo "$map is not in a mount" >&2; exit 1; }
    below=/${root##*/}$below root=${root%/*}
done
for id in $ready; do
    task="$root/.mindfs/as/$name$below/.mindfs/id/$id"
    if echo doing 2>/dev/null >"$task/task"; then
        printf 'Claimed %s\n\n' "$task"
        exec cat "$task/.mindfs/related"
    fi
done
echo "No task could be claimed; see $map/.mindfs/blocked and $root/.mindfs/as/$name/.mindfs/errors" >&2
exit 1
