# One open reads one text, and none of another writer's unsaved bytes.
# not over NFS: the client has one cache for all opens of a file
mkdir -p M/Trip/{Fly,Sleep}
cp M/map.md "$T/old"
exec 3< M/map.md
dd bs=4 count=1 <&3 > "$T/read" 2> /dev/null
exec 4> M/map.md
sed '$d; s/Trip/A longer trip/' "$T/old" >&4
cat <&3 >> "$T/read"
cmp "$T/old" "$T/read"
