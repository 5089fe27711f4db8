# shellcheck shell=bash
# What every test script starts with. Any command that fails ends the script.
set -Eeuo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR

# fails CAUSE COMMAND...: the command must fail and give that cause, which is the name of an errno or
# a pattern for its message.
fails() {
    local cause=$1 said
    shift
    case $cause in
        EACCES) cause='Permission denied' ;;
        EBUSY) cause='[Rr]esource busy' ;;
        EEXIST) cause='File exists' ;;
        EFBIG) cause='File too large' ;;
        EINVAL) cause='Invalid argument' ;;
        EIO) cause='Input/output error' ;;
        ENOENT) cause='No such file or directory' ;;
        ENOSPC) cause='No space left on device' ;;
        ENOTCONN) cause='not connected|Device not configured' ;;
        ENOTEMPTY) cause='Directory not empty' ;;
        EPERM) cause='Operation not permitted' ;;
        EROFS) cause='Read-only file system' ;;
        ESTALE) cause='Stale (NFS )?file handle' ;;
    esac
    if { said=$("$@" 2>&1 >&9); } 9>&1; then
        echo "should have failed: $*" >&2
        return 1
    fi
    echo "$said" >&2
    grep -Eq -- "$cause" <<< "$said" || { echo "did not fail with '$cause': $*" >&2; return 1; }
}

# soon COMMAND...: the command must succeed within ten seconds.
soon() {
    for _ in $(seq 200); do
        if "$@" 2> /dev/null; then return; fi
        sleep 0.05
    done
    "$@"
}

# is FILE TEXT: the file must be readable, and hold the text.
is() {
    local found
    found=$(cat "$1") || return
    [ "$found" = "$2" ] || { echo "$1 is '$found', not '$2'" >&2; return 1; }
}

# lacks PATTERN FILE: the file must be readable, and no line of it may match.
lacks() {
    local found
    found=$(cat "$2") || return
    if grep -- "$1" <<< "$found" >&2; then return 1; fi
}

# put FILE TEXT: writes one line, as a shell does.
put() { echo "$2" > "$1"; }
