# One change is taken back by its revision, and another writer's later change stays.
mkdir -p Plan/Root/{Needed,Other}
rmdir Plan/Root/Needed
mistake=$(head -n 1 Plan/.mindfs/log | cut -f1)
echo result > Plan/Root/Other/note
mindfs log Plan > "$T/log"
mindfs undo Plan "$mistake" --dry-run > "$T/diff"
mindfs undo Plan --since 10m --dry-run >> "$T/diff"
grep -q Needed "$T/diff"
mindfs log Plan | diff "$T/log" -
mindfs undo Plan "$mistake"
[ -d Plan/Root/Needed ]
is Plan/Root/Other/note result
