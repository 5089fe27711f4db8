# unzip copies a branch and a map whole, from the mount and from a disk.
# needs: pids
# needs: python3 unzip zip
copy() { rm -f "$T/copy.zip"; (cd "$(dirname "$1")" && zip -qry "$T/copy.zip" "$(basename "$1")"); unzip -q "$T/copy.zip" -d "$(dirname "$2")"; }
copies_whole
