# Of two writers who retitle one node, the second is refused.
mkdir -p M/Trip/Fly
for title in Sail Walk; do sed s/Fly/$title/ M/map.md > "$T/$title"; done
cp "$T/Sail" M/map.md
fails ESTALE cp "$T/Walk" M/map.md
[ "$(echo M/Trip/*/)" = M/Trip/Sail/ ]
