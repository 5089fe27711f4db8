# A file that cannot be read is refused with its true cause, and one with a hidden name is found.
echo '{"title":"Roof"}' > "$T/json.mm"
fails JSON mindfs import "$T/json.mm"
printf 'PK\003\004rest' > "$T/zip.opml"
fails zip mindfs import "$T/zip.opml"
printf '<map>\n<node TEXT="Roof">\n<font>\n</node>\n</map>\n' > "$T/open.mm"
fails 'line [34]' mindfs import "$T/open.mm"
printf '<opml><body><outline text="Gr\xfcn"/></body></opml>' > "$T/latin.opml"
fails encoding mindfs import "$T/latin.opml"
cp "$SAMPLES/trip.monkeymap.json" "$LIB/.away.monkeymap.json"
soon test -d away.monkeymap.json/Trip
