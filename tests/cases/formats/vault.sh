# A MindGraph vault is known by what it holds, keeps its own name on disk, and has all but its nodes left alone.
mkdir -p "$T/Work/nodes" "$T/Work/.mindgraph"
echo own > "$T/Work/.mindgraph/sessions"
printf -- '---\nid: 01ARZ3NDEKTSV4RRFFQ69G5FAV\ntitle: Dig\nstatus: todo\nmine: kept\n---\nDeep.\n' > "$T/Work/nodes/dig.md"
cp -R "$T/Work" "$T/Before"
mv "$T/Work" "$LIB/"
soon is Work.mindgraph/Dig/note Deep.
put .mindfs/as/ana/Work.mindgraph/Dig/task doing
is <(diff "$T/Before/nodes/dig.md" "$LIB/Work/nodes/dig.md" | grep '^>') $'> status: doing\n> assignee: ana'
mindfs undo Work.mindgraph
diff -r "$T/Before" "$LIB/Work"

fails EPERM mkdir Work.mindgraph/Dig/Child
grep -q 'make it a main node' .mindfs/errors
mkdir .mindfs/drafts/d
printf -- '- [ ] Sow\n  ~ depends_on -> Dig\n' >> .mindfs/drafts/d/Work.mindgraph/map.md
[ ! -e "$LIB/Work/nodes/sow.md" ]
mindfs draft accept d
grep -qx 'depends_on: \[01ARZ3NDEKTSV4RRFFQ69G5FAV\]' "$LIB/Work/nodes/sow.md"
soon is .mindfs/blocked "$(mindfs cat .mindfs/blocked | grep ^Work.mindgraph/Sow)"

mv Work.mindgraph Garden.mindgraph
is <(ls "$LIB") Garden
mindfs log Garden.mindgraph | grep 'claimed "Dig"'
(cd /; is <(mindfs --library "$LIB/Garden" cat Garden.mindgraph/Dig/note) Deep.)
fails . rm -r Garden.mindgraph 2> /dev/null
is "$LIB/Garden/.mindgraph/sessions" own
