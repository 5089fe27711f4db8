# needs: git zip
# Git merges and shows each writable format. A conflict leaves a map that opens, and a file that is no map is text.
g() { git -c user.name=t -c user.email=t@example.org "$@"; }
m() { mindfs --library "$T/repo" --state "$T/own" "$@"; }
maps=('a b' Z M.xmind M.mm)
mkdir "$T/repo"; cd "$T/repo"; g init -q -b one
mindfs git setup; mindfs git setup
[ "$(grep -c xmind .git/info/attributes)" -eq 1 ]
for map in "${maps[@]}"; do m new "$map"; printf -- '- R\n  - A\n  - B\n' | m write "$map/map.md"; done
(cd Z.mindnode; zip -qr ../zipped .); rm -r Z.mindnode; mv zipped.zip Z.mindnode
seq 9 > code.mm
g add -A; g commit -qm base; g branch two
printf '%%PDF-1.4 %%%%EOF' > "$T/file.pdf"
for side in one two; do
    g checkout -q $side
    for map in "${maps[@]}"; do m mkdir "$map/R/from-$side"; echo $side | m write "$map/R/B/note"; done
    if [ $side = one ]; then m write Z/R/A/image.pdf < "$T/file.pdf"; sed_i s/1/one/ code.mm; else sed_i s/9/two/ code.mm; fi
    g add -A; g commit -qm $side
done
g diff one two > "$T/diff"
[ "$(grep -c '^+.*from-two' "$T/diff")" -eq 4 ]; grep -qx +two "$T/diff"
g merge -q --no-edit one
for map in "${maps[@]}"; do
    [ "$(m ls "$map/R" | grep -c from-)" -eq 2 ]; [ "$(m cat "$map/R/B/note" | xargs)" = 'two one' ]
done
m cat Z/R/A/image.pdf | cmp - "$T/file.pdf"
[ "$(grep -c '[a-z]' code.mm)" -eq 2 ]

for side in two one; do
    g checkout -q $side
    for map in "${maps[@]}"; do echo "by $side" | m write "$map/R/A/text"; done
    g add -A; g commit -qm again
done
fails '"by one".*"by two"' g merge two
for map in "${maps[@]}"; do m cat "$map/R/by one/text" "$map/R/from-two/text"; done
