# Mermaid and PlantUML go in through map.md and import, and out through export and map.mmd.
mkdir A B
printf '\357\273\277mindmap\r\n  root((Garden))\r\n    a["!include #quot;x#quot; (y)"]\r\n    ::icon(fa fa-book)\r\n' > A/map.md
is A/Garden/\!*/text '!include "x" (y)'
cat A/.mindfs/map.mmd > B/map.md
for kind in mmd puml; do
    mindfs export A "$T/$kind.$kind"
    mindfs import "$T/$kind.$kind"
done
for map in B mmd puml; do diff A/.mindfs/export.md $map/.mindfs/export.md; done
put A/Garden/note Why.
fails 'notes.*Garden' mindfs export A "$T/other.mmd"
echo 'graph TD' > "$T/flow.mmd"
fails 'neither .mindmap' mindfs import "$T/flow.mmd"
fails EINVAL put B/map.md $'@startmindmap\n* Garden\nstray'
grep -q 'line 3' .mindfs/errors
