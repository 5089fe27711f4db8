# The nodes of an OPML file keep their IDs when an app drops them, also for a process that starts afterwards.
mkdir P.opml
printf -- '- R\n  - A\n  - B\n' > P.opml/map.md
ids() { (cd /; mindfs --library "$LIB" --state "$STATE" cat P.opml/map.md | grep -oE '\[[0-9a-f]+\]'); }
before=$(ids)
sed -E 's/ _mindfs="[0-9a-f]+"//; s/text="B"/text="Bee"/' "$LIB/P.opml" > "$T/saved"
mv "$T/saved" "$LIB/P.opml"
is <(ids) "$before"
soon put P.opml/R/Bee/note x
is <(ids) "$before"
