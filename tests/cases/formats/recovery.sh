# The recovery script gives each kind of map back, and a save keeps a zip's order and compression.
# needs: python3 unzip zip
cp "$SAMPLES"/trip.{mm,opml,monkeymap.json} "$LIB/"
zip -qj "$LIB/json.xmind" "$SAMPLES"/{trip.opml,content.json}
zip -qj "$LIB/xml.xmind" "$SAMPLES/content.xml"
mkdir -p "$LIB/.two.monkeymap/nodes" "$T/out"
echo '{"version":2,"nodes":[{"id":"a","data":{"label":"A"}}],"edges":[]}' > "$LIB/.two.monkeymap/manifest.json"
echo 'A note.' > "$LIB/.two.monkeymap/nodes/a.md"
for file in trip.{mm,opml,monkeymap.json} {json,xml}.xmind .two.monkeymap; do
    map=${file#.}
    soon test -f $map/map.md
    revision=$(mindfs log $map | cut -f1)
    "$SAMPLES/../../scripts/recover.py" "$(dirname "$(grep -rl --include=journal "/$file\"" "$STATE")")" $revision "$T/out/$file"
    is <(mindfs --state "$T/other" --library "$T/out" log $map | cut -f1) $revision
done
is <(mindfs log | cut -f1 | sort -u | wc -l | tr -d ' ') 6
members() { unzip -v "$LIB/json.xmind" | awk '/trip.opml|content.json/ { print substr($2, 1, 4), $8 }'; }
before=$(members)
mkdir json.xmind/New
is <(members) "$before"
