# A writer that reads before each edit corrects its own new line, however it saves.
mkdir -p M/Trip
edit() { sed "$1" M/map.md > "$T/edited"; }
in_place() { cat "$T/edited" > M/map.md; }
by_rename() { cp "$T/edited" M/map.md.tmp.1; mv M/map.md.tmp.1 M/map.md; }
for save in in_place by_rename; do
    edit "s/^<!--/  - [ ] ${save}_draft\\
&/"
    $save
    edit s/_draft//
    $save
    edit "s/\\[ \\] $save/[x] $save/"
    $save
    is M/Trip/$save/task done
done
[ "$(echo M/Trip/*/)" = 'M/Trip/by_rename/ M/Trip/in_place/' ]
is .mindfs/errors ''
