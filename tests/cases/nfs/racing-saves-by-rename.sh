# Of values of different lengths that are renamed over one note at once, one stays whole. Over NFS
# this is the way round racing `>`, whose bytes mix there as they do on a disk.
# not through libnfs: its mount goes by paths, and so loses a file that is replaced
mkdir -p M/Trip
save() { put "M/Trip/note.$1.tmp" "$1" && mv "M/Trip/note.$1.tmp" M/Trip/note; }
for _ in $(seq 60); do
    put M/Trip/note old
    shells=
    for value in xx yyyyyyyy zzzzzzzzzzzzzzzz; do save $value & shells+=" $!"; done
    for shell in $shells; do wait "$shell"; done
    found=$(cat M/Trip/note)
    [[ $found =~ ^(xx|y{8}|z{16})$ ]]
done
is .mindfs/errors ''
