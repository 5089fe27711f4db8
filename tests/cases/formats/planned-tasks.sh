# XMind's planned tasks are in the queues, and edits keep what they refer to right.
# needs: python3 unzip
export TZ=UTC
plan() { echo "\"extensions\":[{\"provider\":\"org.xmind.ui.task\",\"content\":{$1}}]"; }
new_xmind P << END
[{"id":"s","arrangeableLayerOrder":["top","aside"],"rootTopic":{"id":"top","title":"Top","children":{
"detached":[{"id":"aside","title":"Aside","position":{"x":0,"y":200}}],
"attached":[{"id":"wall","title":"Wall","children":{"attached":[
{"id":"sand","title":"Sand",$(plan '"progress":0,"start":1799971200000,"due":1800014400000')},
{"id":"paint","title":"Paint",$(plan '"progress":0,"dependencies":[{"id":"sand","type":"FS"}]')}]}}]}}}]
END
stored() { unzip -p "$LIB/P.xmind" content.json; }
grep -q '2027-01-15.*Sand' P.xmind/.mindfs/ready
grep -q Paint P.xmind/.mindfs/blocked
fails EPERM rm P.xmind/Top/Wall/Sand/.mindfs/due

mkdir -p N.mm/Top
fails 'planned tasks' mindfs mv P.xmind/Top/Wall N.mm/Top/Wall
mindfs cp --lossy P.xmind/Top/Wall N.mm/Top/Wall
grep -q due:2027-01-15 N.mm/Top/Wall/Sand/tags
grep -q Paint N.mm/.mindfs/blocked

mindfs cp P.xmind/Top/Wall P.xmind/Top/Door
put P.xmind/Top/Wall/Sand/task done
is <(grep -o '[A-Za-z]*/Paint' P.xmind/.mindfs/ready) Wall/Paint
mindfs rm -r P.xmind/Top/Wall/Sand P.xmind/Aside
lacks '"sand"\|"aside"' <(stored)
