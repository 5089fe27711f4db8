# Of the names and drafts that claim one task at once, one wins, and each knows whether it did.
mkdir P .mindfs/drafts/{d1,d2}
{ echo '- R'; printf '  - [ ] T%s\n' {1..6}; } > P/map.md
for tree in as/a1 as/a2 drafts/d1 drafts/d2; do
    for task in T{1..6}; do
        if put ".mindfs/$tree/P/R/$task/task" doing 2> /dev/null; then echo "$task @${tree#*/}"; fi
    done > "$T/won-${tree#*/}" &
done
wait
[ "$(sort "$T"/won-* | xargs)" = "$(cut -f1,4 P/R/.mindfs/doing | xargs)" ]
[ "$(wc -l < P/.mindfs/doing)" -eq 6 ]
