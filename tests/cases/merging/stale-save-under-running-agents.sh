# An app that never reloads saves again and again, while two agents add nodes and write in them.
mkdir -p M.mm/R/log
cp "$LIB/M.mm" "$T/app"
agent() { for n in $(seq 12); do mkdir "M.mm/R/$1$n"; echo "$1$n" >> "M.mm/R/$1$n/note"; echo "$1$n" >> M.mm/R/log/note; sleep 0.05; done; }
agent a & first=$!
agent b & second=$!
for n in 1 2 3 4; do
    sleep 0.15
    sed_i "s|<node TEXT=\"log\"|<node TEXT=\"app$n\" ID=\"ID_$n\"/>&|" "$T/app"
    cp "$T/app" "$LIB/.saving"; mv "$LIB/.saving" "$LIB/M.mm"
done
wait $first; wait $second
soon test -d M.mm/R/app4
for word in {a,b}{1..12}; do
    soon is "M.mm/R/$word/note" "$word"
    [ "$(grep -cx "$word" M.mm/R/log/note)" -eq 1 ]
done
[ "$(grep -c '^  - ' M.mm/map.md)" -eq 29 ]
soon grep -q 'was merged' .mindfs/errors
