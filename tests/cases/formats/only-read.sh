# What is only read, or cannot be read, is neither changed nor deleted.
sed 's/ url=/ xmlUrl=/' "$SAMPLES/trip.opml" > "$LIB/trip.opml"
mkdir -p "$LIB/.g.monkeymap/nodes"
cp "$SAMPLES/trip.monkeymap.json" "$LIB/.g.monkeymap/manifest.json"
echo Light > "$LIB/.g.monkeymap/nodes/pack.md"
echo '<map><node' > "$LIB/cut.mm"
cp -R "$LIB" "$T/before"
soon is g.monkeymap/Trip/Pack/note Light
fails EROFS put trip.opml/Trip/note x
for map in trip.opml cut.mm; do fails . rm -r $map 2> /dev/null; done
diff -r "$LIB" "$T/before"

# A note is part of the map's versions, and none is read from outside the library.
mindfs log g.monkeymap > "$T/log"
echo Heavy > "$LIB/.g.monkeymap/nodes/pack.md"
soon is g.monkeymap/Trip/Pack/note Heavy
echo Secret > "$T/secret"
ln -sf "$T/secret" "$LIB/.g.monkeymap/nodes/pack.md"
soon is g.monkeymap/Trip/Pack/note ''
rm -r "$LIB/.g.monkeymap"
mindfs restore g.monkeymap "$(grep -oE '\b[0-9a-f]{12}\b' "$T/log" | head -1)"
diff -r -x map.md "$LIB" "$T/before"
