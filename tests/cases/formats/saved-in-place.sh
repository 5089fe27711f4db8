# The apps save in place, and from a copy that may be stale.
cp "$SAMPLES/trip.mm" "$LIB"
soon test -d trip.mm/Trip/Nameless
ids() { grep -E 'Twin|Nameless|Named' trip.mm/map.md | grep -oE '\[[0-9a-f]{6,}\]' | xargs; }
before=$(ids)
sed -e 's/"Nameless"/"Named"/' -e 's/<node TEXT="Gear"/<node TEXT="First"\/>&/' "$SAMPLES/trip.mm" > "$T/app.mm"

# Half a file is waited for.
# Bash looks at its working folder to find a program, and some clients would make that wait for the write.
{ cd /; head -c 700 "$T/app.mm"; sleep 0.7; tail -c +701 "$T/app.mm"; } > "$LIB/trip.mm" &
sleep 0.2
is trip.mm/Trip/Gear/text Gear
put trip.mm/Trip/note Ours
wait
soon test -d trip.mm/Trip/Named
[ "$(ids)" = "$before" ]
put trip.mm/Trip/Named/note 'Ours too'
[ "$(ids)" = "$before" ]

sed 's/"Stove"/"Burner"/' "$T/app.mm" > "$LIB/trip.mm"
soon grep -q 'was merged' .mindfs/errors
is trip.mm/Trip/note Ours
is trip.mm/Trip/Named/note 'Ours too'
is trip.mm/Trip/Gear/Burner/text Burner
