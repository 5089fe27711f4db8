# An outline that several processes write into one open file takes back nothing unseen.
mkdir -p M/Trip/{Fly,Eat,Sleep,Shop}
put M/Trip/task todo
sed 's/ Fly / Sail /' M/map.md > "$T/edit"
put M/Trip/Eat/task done
mv M/Trip/Sleep M/Trip/Camp
rmdir M/Trip/Shop
{ head -n 2 "$T/edit"; sed '1,2d;$d' "$T/edit"; tail -n 1 "$T/edit"; } > M/map.md
[ "$(echo M/Trip/*/)" = 'M/Trip/Camp/ M/Trip/Eat/ M/Trip/Sail/' ]
is M/Trip/Eat/task done
