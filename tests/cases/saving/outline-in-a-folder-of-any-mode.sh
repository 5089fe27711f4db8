# An outline that was accepted is saved, whatever mode its map was made with.
mkdir -p Old/Trip/Fly
cp Old/map.md "$T/outline"
for mode in 755 700; do
    mkdir -m $mode New$mode
    cp "$T/outline" New$mode/map.md
    mkdir New$mode/Other
    soon test -d New$mode/Trip/Fly
done
