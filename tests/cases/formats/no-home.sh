# What a format has no home for fails in the write, where a shell notices, and changes nothing.
cp "$SAMPLES/trip.mm" "$LIB"
soon test -d trip.mm/Trip
fails EPERM put trip.mm/Trip/Spare/Gear/note 'To a clone'
fails EPERM put trip.mm/Trip/Spare/Gear/text 'To a clone'
fails EPERM put trip.mm/Trip/note $'A bell\a'
fails EPERM put trip.mm/Trip/.mindfs/text.md '[Tr](https://example.org/a)[ip](https://example.org/b)'
fails EPERM put trip.mm/.mindfs/tags/soon '#010203'
fails EPERM mkdir trip.mm/Second
fails EPERM mkdir trip.mm/Trip/Gear/Pot
cmp "$SAMPLES/trip.mm" "$LIB/trip.mm"
