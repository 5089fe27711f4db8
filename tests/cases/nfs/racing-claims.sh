# Of racing claims exactly one is stored, no refused one clears it, and tags tells only that claimant.
# The exit status is not asked, since an NFS client can give one process another's error.
rounds=$(seq 20)
mkdir M
{ echo '- Work'; for n in $rounds; do echo "  - [ ] $n"; done; } > "$T/outline"
cp "$T/outline" M/map.md
claim() {
    put "M/Work/$1/task" "doing $2" 2> /dev/null || true
    read -r owner < "M/Work/$1/tags" || true
    if [ "$owner" = "$2" ]; then echo "$2"; fi
}
for n in $rounds; do
    for name in @al @bea @cyril; do claim "$n" $name >> "$T/winners$n" & done
    wait
done
# A truncation that was left behind would be saved within this time.
sleep 2
for n in $rounds; do
    [ "$(grep -c @ "$T/winners$n")" -eq 1 ]
    is "M/Work/$n/task" doing
    [ "$(outside cat "M/Work/$n/tags")" = "$(cat "$T/winners$n")" ]
done
