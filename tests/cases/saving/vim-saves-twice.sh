# An editor that corrects its own save is not in conflict with itself, whoever read before it.
# needs: vim
mkdir -p M/Trip/{Fly,Sleep}
cat M/map.md > /dev/null
vim -Nu NONE -i NONE --cmd 'set updatecount=200' -e -c '%s/Fly/Sail/' -c w -c '%s/Sail/Walk/' -c w -c q M/map.md < /dev/null
[ "$(echo M/Trip/*/)" = 'M/Trip/Sleep/ M/Trip/Walk/' ]
