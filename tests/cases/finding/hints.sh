# Each of these refusals has a hint, and doing what it says works.
hint() { tail -n 1 .mindfs/errors | cut -f4 | grep -F -- "$1"; }
mkdir -p M/R/{Branch/Leaf,A,B} V.mindgraph/One P.opml/R/{A,B}
put M/R/Branch/note Why.

fails EPERM put M/R/due 2027-01-15
hint .mindfs/due
put M/R/.mindfs/due 2027-01-15

echo '# Plan' > "$T/plan.md"
fails EPERM cp "$T/plan.md" .
hint 'mindfs import FILE'
mindfs import "$T/plan.md"
test -d plan/Plan

fails EPERM mv M/R/Branch Split
hint 'mindfs cp FROM TO'
mindfs cp M/R/Branch Split
mindfs rm -r M/R/Branch
is Split/Branch/note Why.

fails EPERM put M/R/todo.txt x
hint '`note`'
put M/R/note x

fails EINVAL put M/R/A/task finished
hint '`doing @name`'
put M/R/A/task 'doing @ana'
fails EEXIST put M/R/A/task 'doing @ben'
hint 'write `todo` to it and claim it again'
put M/R/A/task todo
put M/R/A/task 'doing @ben'
put M/R/A/task done
fails EEXIST put M/R/A/task 'doing @ana'
hint 'to reopen this one'
put M/R/A/task todo
fails EEXIST put M/R/A/task 'doing @ana'
hint .mindfs/assignee
put M/R/A/.mindfs/assignee ana
put M/R/A/task 'doing @ana'

fails EINVAL put M/R/.mindfs/due soon
hint due:2027-01-15T17:00
put M/R/.mindfs/due due:2027-01-15T17:00

fails EPERM mv M M.xmind
hint 'mindfs cp OLD NEW'
fails 'add --lossy' mindfs export M "$T/m.mmd"
mindfs export --lossy M "$T/m.mmd"
mindfs cp M M.xmind

fails EPERM ln -s ../A P.opml/R/B/see
hint 'mindfs cp MAP NEW.xmind'
mindfs cp P.opml NEW.xmind
ln -s ../A NEW.xmind/R/B/see

fails EPERM mkdir V.mindgraph/One/Two
hint 'make it a main node'
mkdir V.mindgraph/Two
ln -s ../One V.mindgraph/Two/depends_on@One
fails EPERM put V.mindgraph/One/.mindfs/due 2027-01-15
hint 'make it a task first'
put V.mindgraph/One/task todo
put V.mindgraph/One/.mindfs/due 2027-01-15

fails '\.html, \.svg' mindfs export M "$T/m.doc"
for kind in html svg; do mindfs export M "$T/m.$kind"; grep -q '<svg' "$T/m.$kind"; done

echo junk > "$LIB/M.xmind"
outside cat M.xmind/UNREADABLE.txt | grep -F 'mindfs restore MAP REV'
mindfs restore M.xmind "$(mindfs log M.xmind | head -n 1 | cut -f1)"
soon is M.xmind/R/note x
