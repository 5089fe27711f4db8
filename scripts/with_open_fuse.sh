#!/usr/bin/env bash
# Runs a command, as root, where ordinary users can open /dev/fuse, as udev arranges on a desktop.
# On a machine without that, the command gets a private device node, and the machine stays as it is.
set -euo pipefail
[ "$(stat -c %a /dev/fuse)" != 666 ] || exec "$@"
folder=$(mktemp -d)
trap 'rmdir "$folder"' EXIT
# shellcheck disable=SC2016  # The inner shell expands these.
unshare --mount sh -ec '
    mount -t tmpfs tmpfs "$0"
    mknod -m 666 "$0/fuse" c 10 229
    mount --bind "$0/fuse" /dev/fuse
    exec "$@"' "$folder" "$@"
