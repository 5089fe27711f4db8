# A line that one save cuts and the next pastes is the same node, with its note and its connections.
mkdir -p M/Trip/{Fly,Sleep} M/Later
put M/Trip/Fly/note early
ln -s ../Fly M/Trip/Sleep/after
line=$(grep -- '- Fly' M/map.md)
sed_i '/- Fly/d' M/map.md
[ ! -e M/Trip/Fly ]
echo "$line" >> M/map.md
is M/Later/Fly/note early
[ "$(readlink M/Trip/Sleep/after@Fly)" = ../../Later/Fly ]
