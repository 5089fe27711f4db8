# A template is copied within a map and to a new one, each time as one change.
mkdir M
printf -- '- Kit #t\n  - B\n    > why\n    ~ uses -> A\n  - A\n' > "$T/kit.md"
cat "$T/kit.md" > M/map.md
mindfs cp M/Kit M/Second
(cd M/Second && mindfs cp . ../../Split)
is <(ls -d M/*/ Split/*/) $'M/Kit/\nM/Second/\nSplit/Second/'
cmp M/Second/.mindfs/export.md Split/.mindfs/export.md
is <(readlink Split/Second/B/uses@A) ../A
fails 'neither a node nor a map' mindfs cp M/Kit/note M
mindfs undo M --one
[ ! -e M/Second ]
mindfs upgrade M | grep -q 'needs no upgrade'
