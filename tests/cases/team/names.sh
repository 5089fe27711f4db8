# Each name is the whole library, and every tree shows a change at once, whichever one it was made in.
mkdir P
printf -- '- R\n  - [ ] A\n' > P/map.md
ana='.mindfs/as/Ana María' bob=.mindfs/as/bob
# Whatever the kernel keeps of these must not outlive a change.
look() { for tree in . "$ana" $bob; do ls "$tree" "$tree/P" "$tree/P/R" | grep -c "^$1$" || true; done | xargs; }
[ "$(look none)" = '0 0 0' ]
for round in 1 2 3; do
    for path in "Map$round" "P/Main$round" "P/R/Node$round"; do
        mkdir "$ana/$path"
        [ "$(look "${path##*/}")" = '1 1 1' ]
        rmdir "$path"
        [ "$(look "${path##*/}")" = '0 0 0' ]
    done
    is P/R/note "$([ $round = 1 ] || echo $((round - 1)))"
    put $bob/P/R/note $round
done
put "$ana/P/R/A/task" doing
is P/R/A/tags '@Ana María'
fails EEXIST put $bob/P/R/A/task doing
grep -q 'for @Ana María' $bob/.mindfs/errors
lacks doing "$ana/.mindfs/errors"
mkdir $bob/P/R/B
fails EPERM mv $bob/P/R/B "$ana/P/R/A/"
[ ! -e .mindfs/as/.git ]
[ ! -e $bob/.mindfs/as ]

# A map that one tree has moved is not the new one of that name in another.
mv $bob/P $bob/Old
mkdir $bob/P
[ ! -e "$ana/P/R" ]
[ -d "$ana/Old/R/B" ]
