# cp -R copies a branch and a map whole, from the mount and from a disk.
# needs: python3
copy() { cp -R "$1" "$2"; }
copies_whole
