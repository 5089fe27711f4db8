# An outline is in the map when the program that copied it there has ended.
# needs: rsync
mkdir -p A/Trip/Fly B/Trip/Fly C
put A/Trip/Fly/task done
rsync A/map.md B/map.md
is B/Trip/Fly/task done
cp -p A/map.md C/map.md
is C/Trip/Fly/task done
