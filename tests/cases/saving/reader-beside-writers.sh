# A reader sees an old value or a new one, and never nothing or a part.
# not through libnfs: its mount goes by paths, and so loses a file that is replaced
mkdir -p M/Trip
seq 100 > M/Trip/note
for n in $(seq 80); do sed_i "1s/.*/$n/" M/Trip/note; done &
# Linux's NFS client can hold up one open for as long as another process keeps opening the file.
while kill -0 $! 2> /dev/null && [ $SECONDS -lt 20 ]; do [ "$(grep -c '' M/Trip/note)" -eq 100 ]; done
wait $!
