# Neither a link's bare name nor a node's old name is in the way of a node that moves.
# not through libnfs: its mount looks a new link up by the name that it was made under
mkdir -p M/Trip/{Fly,Sleep,Eat,Old} M/Other/Old
ln -s ../Fly M/Trip/Sleep/
mv M/Trip/Fly M/Trip/Sleep/
ln -s ../Old M/Trip/Sleep/Eat
mv M/Trip/Eat M/Trip/Sleep/
put M/Trip/Old/text New
mv M/Other/Old M/Trip/
[ "$(outside ls M/Trip/Sleep | grep -c '^\(Fly\|Eat\)/*$')" = 2 ]
is M/Trip/Old/text Old
is M/Trip/New/text New
