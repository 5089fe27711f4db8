# cp -R copies a branch and a map whole, from the mount and from a disk.
copy() { cp -R "$1" "$2"; }
copies_whole
