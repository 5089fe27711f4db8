# flags: --append-only
cp "$SAMPLES/trip.mm" "$LIB"
outside cp --lossy trip.mm trip.xmind
for map in trip.mm trip.xmind; do
    soon mkdir $map/Trip/Nameless/New
    echo More >> $map/Trip/Nameless/note
    echo mine >> $map/Trip/Nameless/tags
    fails EPERM put $map/Trip/Nameless/text Other
    fails EPERM rmdir $map/Trip/Nameless/Twin
    put $map/Trip/Nameless/New/text Own
    rmdir $map/Trip/Nameless/Own
done
