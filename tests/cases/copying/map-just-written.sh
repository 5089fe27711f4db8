# A map is copied whole while its map.md still reads as it was written, with no IDs.
# needs: python3 rsync
for copier in 'cp -R' 'rsync -a'; do
    map=${copier% *}
    mkdir "$map"
    printf '%s\n' '- Trip' '  - Idea' '  - Idea' > "$map/map.md"
    $copier "$map/" "$map-copy"
    sleep 2.5
    [ "$(says "$map-copy")" = "$(says "$map")" ]
done
is .mindfs/errors ''
