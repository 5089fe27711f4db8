# With no mount, commands that read change nothing, and the next write finds the node that the save dropped.
mkdir "$T/library"
own() { (cd / && mindfs --library "$T/library" --state "$T/own" "$@"); }
own new M.mm; own mkdir M.mm/R
sed 's/TEXT="R"/TEXT="Root"/' "$T/library/M.mm" > "$T/stale"
own mkdir M.mm/R/new
cp "$T/stale" "$T/library/M.mm"
own log M.mm > "$T/log"; own cat M.mm/map.md; own undo M.mm --one --dry-run
grep -q 'next write merges' "$T/log"
cmp "$T/stale" "$T/library/M.mm"
echo x | own write M.mm/Root/new/note
[ "$(own log M.mm -n 3 | cut -f4 | xargs)" = 'change merge outside' ]
