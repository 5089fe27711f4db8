# A Monkey Map's folder gets its notes, its manifest and its own map.md, and undo gives each its old bytes.
mkdir trip.monkeymap
own=$LIB/.trip.monkeymap
printf -- '- Trip\n  - [ ] Book #soon\n    > Early.\n' > trip.monkeymap/map.md
is "$(echo "$own"/nodes/*.md)" Early.
grep -q '"task": "todo"' "$own/manifest.json"
is <(sed 's/ \[.*//' "$own/map.md") $'# trip\n\n- Trip\n  - Book'
cp -R "$own" "$T/before"
mindfs rm -r trip.monkeymap/Trip/Book
is <(ls -A "$own/nodes") ''
lacks Book "$own/map.md"
mindfs undo trip.monkeymap --one
diff -r "$own" "$T/before"

# The app empties a note's file before it writes it. No one sees that, and it is no version.
note=$(echo "$own"/nodes/*.md)
: > "$note"
(sleep 0.3; printf Later. > "$note") &
found=$(cat trip.monkeymap/Trip/Book/note)
[[ $found == Early. || $found == Later. ]]
wait
soon is trip.monkeymap/Trip/Book/note Later.
is <(mindfs log trip.monkeymap | grep -c outside) 1

# A stale save of the app deletes the note of a node that it has not heard of, and both come back.
cp "$own/manifest.json" "$T/stale"
mkdir trip.monkeymap/Trip/Pack
put trip.monkeymap/Trip/Pack/note Light.
rm "$(grep -l Light "$own"/nodes/*)"
sed 's/"Book"/"Reserve"/' "$T/stale" > "$own/manifest.json"
soon is trip.monkeymap/Trip/Reserve/note Later.
soon is trip.monkeymap/Trip/Pack/note Light.

# So does an agent's node after a stale save in which a node was only dragged.
cp "$own/manifest.json" "$T/stale"
mkdir trip.monkeymap/Trip/Later
sed 's/"y": 250/"y": 7/' "$T/stale" > "$own/manifest.json"
soon grep -q Later "$own/manifest.json"
test -d trip.monkeymap/Trip/Later
grep -q '"y": 7' "$own/manifest.json"
