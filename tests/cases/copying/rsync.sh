# rsync -a copies a branch and a map whole, from the mount and from a disk.
# needs: python3 rsync
copy() { rsync -a "$1/" "$2/"; }
copies_whole
