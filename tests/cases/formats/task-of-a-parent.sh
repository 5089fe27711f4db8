# Outside MindNode, an outline can give a new parent a task of its own.
# needs: python3
for map in a.mm a.xmind; do
    mkdir $map
    printf -- '- R\n  - [/] A\n    - a\n  - [x] B\n    - b\n' > $map/map.md
    is <(cat $map/R/{A,A/a,B,B/b}/task | xargs) 'doing done'
    mindfs export $map "$T/$map.md"
    mindfs import "$T/$map.md" back-$map
    diff <(says $map) <(says back-$map)
done
