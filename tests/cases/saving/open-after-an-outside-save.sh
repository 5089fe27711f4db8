# A file that is opened after another program has saved reads that save.
mkdir -p M/Trip
for _ in $(seq 10); do
    put M/Trip/note ours
    is M/Trip/note ours
    outside write -a M/Trip/note <<< theirs
    sed -i.bak s/ours/OURS/ M/Trip/note
    is M/Trip/note $'OURS\ntheirs'
done
