# Two writers who read the same outline each keep their node.
mkdir -p M/Trip/{Fly,Sleep}
cp M/map.md "$T/read"
for parent in Fly Sleep; do awk -v parent=$parent '1; $2 == parent { print "    - Book" }' "$T/read" > M/map.md; done
[ "$(echo M/Trip/*/*/)" = 'M/Trip/Fly/Book/ M/Trip/Sleep/Book/' ]
