# rsync -a copies a branch and a map whole, from the mount and from a disk.
copy() { rsync -a "$1/" "$2/"; }
copies_whole
