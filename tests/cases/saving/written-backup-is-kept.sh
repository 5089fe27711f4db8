# A backup that holds what history lacks goes to lost+found, and padding does not.
mkdir -p M/Trip
put M/Trip/note known
cp M/Trip/note M/Trip/note.bak
put M/Trip/note.old unknown
truncate -s 20M M/map.md 2> /dev/null || true
rm -r M/Trip
soon test -d "$STATE/lost+found"
sleep 0.3
[ "$(cat "$STATE"/lost+found/*)" = unknown ]
mindfs doctor --json | grep -q '"lost+found","status":"ok","detail":"1 file, 8 B'
