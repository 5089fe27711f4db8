# Each is refused with its cause, and no other map is affected.
# needs: python3 unzip
python3 - "$LIB" "$SAMPLES" << 'END'
import sys, zipfile
library, samples = sys.argv[1:]
content = open(samples + "/content.json", "rb").read()
def write(name, members):
    with zipfile.ZipFile(f"{library}/{name}.xmind", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member, data in members.items():
            archive.writestr(member, data)
write("good", {"content.json": content, "content.xml": "<decoy/>"})
write("rooted", {"/content.xml": open(samples + "/content.xml", "rb").read(), "/meta.xml": "<meta/>"})
write("climbs", {"content.json": content, "../../out": "x"})
write("absolute", {"content.json": content, "/out": "x"})
write("bomb", {"content.json": b" " * (257 << 20)})
write("locked", {"content.json": b"\x9f\x01", "manifest.json": '{"file-entries":{"content.json":{"encryption-data":{}}}}'})
write("enclosed", {"map/content.json": content})
END
soon test -d good.xmind/Trip
for case in 'climbs:points outside' 'absolute:points outside' 'bomb:past the limit' 'locked:encrypted' 'enclosed:no content.json'; do
    soon grep "${case#*:}" "${case%%:*}.xmind/UNREADABLE.txt"
done
for map in good rooted; do
    put $map.xmind/Trip/note Fine
    [ "$(outside cat $map.xmind/Trip/note)" = Fine ]
done
[ "$(unzip -p "$LIB/good.xmind" content.xml)" = '<decoy/>' ]
[ "$(unzip -Z1 "$LIB/rooted.xmind" | xargs)" = 'content.xml meta.xml' ]

# A version from before the app converted the map can be brought back.
old=$(mindfs log rooted.xmind | grep -oE '\b[0-9a-f]{12}\b' | head -1)
cat "$LIB/good.xmind" > "$LIB/rooted.xmind"
mindfs restore rooted.xmind "$old"
[ "$(unzip -Z1 "$LIB/rooted.xmind" | xargs)" = 'content.xml meta.xml' ]
test -d rooted.xmind/Trip
