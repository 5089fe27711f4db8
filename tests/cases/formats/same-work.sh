# The same files, queues, claims and history in every format that can be written.
# needs: python3
for map in Plan Plan.xmind Plan.mm; do
    mkdir $map
    printf -- '- Release\n  - [ ] Build #ci\n  - [ ] Ship\n    ~ depends_on -> Build\n' > $map/map.md
    [ "$(cut -f1 $map/.mindfs/ready)" = Release/Build ]
    put $map/Release/Build/task 'doing @ana'
    fails EEXIST put $map/Release/Build/task 'doing @ben'
    put $map/Release/Build/task done
    echo 'One.' >> $map/Release/Ship/note
    put $map/Release/Ship/.mindfs/due 2027-01-15
    put $map/Release/Ship/.mindfs/text.md '[Ship](https://example.org/)'
    put $map/Release/Ship/.mindfs/color '#336699'
    put $map/Release/.mindfs/folded yes
    mv $map/.mindfs/tags/ci $map/.mindfs/tags/tests
    [ "$(outside cat $map/Release/Ship/.mindfs/{text.md,color})" = $'[Ship](https://example.org/)\n#336699' ]
    says $map > "$T/$map"
    diff "$T/Plan" "$T/$map"
    sleep 1.1
    rm -r $map
    [ -z "$(ls "$LIB" | grep -x -e $map -e $map.mindnode)" ]
    mindfs undo $map
    says $map | diff "$T/Plan" -
done
[ "$(cut -f1 .mindfs/ready | sort | xargs)" = 'Plan.mm/Release/Ship Plan.xmind/Release/Ship Plan/Release/Ship' ]
