# After a save, map.md does not look as if another program had changed it.
# needs: python3
mkdir -p M/Trip/Fly
sed s/Fly/Sail/ M/map.md > "$T/edit"
cat "$T/edit" > M/map.md
modified() { python3 -c 'import os; print(os.stat("M/map.md").st_mtime_ns)'; }
saved=$(modified)
sleep 2.5
[ "$saved" = "$(modified)" ]
