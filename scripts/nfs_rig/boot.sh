#!/usr/bin/env bash
# Runs a command in a user-mode Linux, which has an NFS client and no network but its own loopback.
# There, FOLDER is /run/work, and all else of this machine is read-only.
#
#   boot.sh FOLDER COMMAND...
set -euo pipefail
work=$(realpath -e "${1:?usage: boot.sh FOLDER COMMAND...}")
shift
printf '%q ' "$@" > "$work/command-$$"
# As it halts, the kernel signals its whole process group, so it gets a session of its own.
exec setsid --wait timeout --kill-after 5 1500 linux.uml mem=1G rootfstype=hostfs rootflags=/ ro quiet \
    con=null con0=null,fd:1 uml_dir="$work" init="$(dirname "$(realpath "$0")")/guest.sh" WORK="$work" \
    COMMAND="command-$$" < /dev/null
