# Two sed -i at once may overwrite each other, as on a disk, but never empty the note.
# not through libnfs: its mount goes by paths, and so loses a file that is replaced
mkdir -p M/Trip
seq 100 > M/Trip/note
for _ in $(seq 15); do
    sed_i '1s/$/a/' M/Trip/note &
    sed_i '2s/$/b/' M/Trip/note
    wait $!
    [ "$(wc -l < M/Trip/note)" -eq 100 ]
done
