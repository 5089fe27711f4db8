# tar copies a branch and a map whole, from the mount and from a disk.
# needs: python3
copy() { tar cf - -C "$(dirname "$1")" "$(basename "$1")" | tar xf - -C "$(dirname "$2")"; }
copies_whole
