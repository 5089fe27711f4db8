# A style is taken back although the app has since changed the same node.
cp "$SAMPLES/trip.mm" "$LIB"
soon put trip.mm/Trip/Spare/.mindfs/folded yes
sed -i 's/"Spare"/"Extra"/' "$LIB/trip.mm"
mindfs undo trip.mm
is trip.mm/Trip/Extra/.mindfs/folded no
