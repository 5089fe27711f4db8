#!/bin/sh
# Files a thought as a task under a node, with anything piped in as its note.
#
#   git log -3 | capture.sh ~/MindMaps/Work/Inbox 'Write the release notes'
set -eu

parent=${1:?usage: capture.sh NODE TITLE}
title=${2:?usage: capture.sh NODE TITLE}

# Any name will do at first: the folder takes the title's name a few minutes later.
node="$parent/captured-$$"
mkdir -- "$node"
printf '%s\n' "$title" >"$node/text"
echo todo >"$node/task"
[ -t 0 ] || cat >"$node/note"
