# A save in which sed has changed the IDs along with the titles deletes no node.
mkdir -p M/Days/Day\ {1,2}
for day in M/Days/*/; do put "$day/note" kept; done
fails EINVAL sed -i.bak '/Day /{s/Day /&0/;s/\[/[0/;}' M/map.md
is 'M/Days/Day 1/note' kept
is 'M/Days/Day 2/note' kept
