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
for id in $ready; do
    task="$map/.mindfs/id/$id"
    # Over NFS a claimant can be given another's error, or none, so only `tags` says who has won.
    echo "doing @$name" 2>/dev/null >"$task/task" || true
    if grep -qixF -- "@$name" "$task/tags" && grep -q '^doing' "$task/task"; then
        printf 'Claimed %s\n\n' "$task"
        exec cat "$task/.mindfs/related"
    fi
done
echo "No task could be claimed; see $map/.mindfs/blocked and $map/.mindfs/errors" >&2
exit 1
