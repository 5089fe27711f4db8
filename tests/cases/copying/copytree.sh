# shutil.copytree copies a branch and a map whole, from the mount and from a disk.
# needs: python3
copy() { python3 -c 'import shutil, sys; shutil.copytree(*sys.argv[1:], symlinks=True)' "$1" "$2"; }
copies_whole
