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
    # Version 4 of libnfs gives this for any write that is refused.
    [ "${CLIENT:-}" != libnfs ] || cause+='|Bad address'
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

# sed_i SCRIPT FILE: sed -i with no backup, which GNU and BSD spell differently.
sed_i() {
    if [[ $OSTYPE == darwin* ]]; then sed -i '' "$@"; else sed -i "$@"; fi
}

# outside COMMAND...: runs mindfs as another program would, with a history of its own.
outside() { (cd / && mindfs --library "$LIB" --state "$T/outside" "$@"); }

# new_xmind NAME [MEMBER=TEXT...]: puts NAME.xmind in the library, with the content.json on standard input.
new_xmind() {
    python3 -c '
import json, sys, zipfile
members = dict([("content.json", sys.stdin.read()), *(pair.split("=", 1) for pair in sys.argv[2:])])
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    archive.writestr("manifest.json", json.dumps({"file-entries": dict.fromkeys(members, {})}))
    for member in members.items():
        archive.writestr(*member)' "$T/new.zip" "${@:2}"
    mv "$T/new.zip" "$LIB/$1.xmind"
    soon test -e "$1.xmind/map.md"
}

# says MAP: prints all that a map holds, in an order that does not depend on its IDs or its order.
says() {
    outside cat "$1/.mindfs/map.json" | python3 -c '
import json, sys
map, paths = json.load(sys.stdin), {}
def lines(node, above):
    path = paths[node["id"]] = above + "/" + node["text"] + ":" + node["note"]
    yield " ".join([path, *(str(node[key]) for key in ("task", "tags", "image"))])
    for child in node["children"]:
        yield from lines(child, path)
nodes = [line for node in map["nodes"] for line in lines(node, "")]
links = [" ".join([paths[link["start"]], link["label"], paths[link["end"]]]) for link in map["connections"]]
print("\n".join(sorted(nodes + links)))'
}

# copies_whole: holds the function `copy SOURCE TARGET` to a map with all that makes a copy hard.
copies_whole() {
    local map
    mkdir A Branch "$T/disk"
    cat > A/map.md << 'END'
- Trip
  ~ see -> Pack
  - Book
    - [ ] Fly
      ~ depends_on -> Visa
      ~ depends_on -> Pack
    - [x] Hotel #near
    - Plain
  - Idea
    > One.
    - [/] Visa #@ana
  - Idea
    > Two.
    ~ -> Hotel
  - Pack
  - A/B
END
    printf '%%PDF-1.4 %%%%EOF' > A/Trip/Pack/list.pdf
    sleep 2.1
    cp -R A "$T/disk/"
    mindfs new Again/Other > /dev/null
    mindfs new Restored/Other > /dev/null
    copy A/Trip Branch/Trip
    copy A Again/A
    copy "$T/disk/A" Restored/A
    sleep 2.5
    is .mindfs/errors ''
    says A > "$T/original"
    [ "$(wc -l < "$T/original")" -eq 14 ]
    for map in Branch Again/A Restored/A; do says $map | diff "$T/original" -; done
}
