# Nothing is dropped between formats unless --lossy allows it, and mv never drops anything.
# needs: python3 unzip
mkdir A.xmind B.mm C
printf -- '- Trip\n  - [/] Book #@ana\n    > Soon.\n    ~ before -> Pack\n  - Pack\n' > A.xmind/map.md
mkdir B.mm/Root
says A.xmind > "$T/said"
mv A.xmind/Trip B.mm/Root/
mv B.mm/Root/Trip C/
mv C/Trip A.xmind/
says A.xmind | diff "$T/said" -

base64 -d <<< iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg== > "$T/a.png"
cp "$T/a.png" A.xmind/Trip/Pack/
member=resources/$(sha256sum < "$T/a.png" | cut -c-64).png
unzip -p "$LIB/A.xmind" manifest.json | grep "$member"
fails EPERM cp "$T/a.png" B.mm/Root/
fails EPERM mv A.xmind/Trip B.mm/Root/
grep 'images (at "Pack")' .mindfs/errors
fails 'images.*Pack' mindfs cp A.xmind/Trip B.mm/Root
test ! -e B.mm/Root/Trip
mindfs cp --lossy A.xmind/Trip B.mm/Root 2>&1 | grep images
is B.mm/Root/Trip/Book/task doing

for format in xmind mindnode; do
    mindfs export A.xmind/Trip "$T/out.$format"
    mindfs import "$T/out.$format" "From $format.xmind"
    soon cmp "From $format.xmind/Trip/Pack/image.png" "$T/a.png"
done
for format in mm opml md; do
    fails images mindfs export A.xmind "$T/out.$format"
    test ! -e "$T/out.$format"
    mindfs export --lossy A.xmind "$T/out.$format"
    mindfs import "$T/out.$format" "Back/$format.mm"
    soon is "Back/$format.mm/Trip/Book/note" Soon.
done
fails 'exists already' mindfs export A.xmind "$T/out.xmind"
fails 'extension' mindfs export A.xmind "$T/out.txt"
fails 'inside a mount' mindfs export A.xmind out.xmind
mindfs import "$SAMPLES/trip.opml"
test -d "$LIB/trip.mindnode"
fails 'exists already' mindfs import "$SAMPLES/trip.opml"
mindfs import "$SAMPLES/trip.opml" Both.mm
soon test -d Both.mm/Both/Home

rm A.xmind/Trip/Pack/image.png
lacks "$member" "$LIB/A.xmind" 2> /dev/null
mindfs undo A.xmind --one
soon cmp A.xmind/Trip/Pack/image.png "$T/a.png"
