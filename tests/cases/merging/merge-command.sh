# A conflict refuses the merge and is listed. --prefer settles it, --base names the base, and OTHER stays as it is.
mkdir -p M.xmind/R/{B,A}
cp "$LIB/M.xmind" "$T/base"; cp "$T/base" "$T/other.xmind"
other() { (cd / && mindfs --library "$T/other.xmind" --state "$T/other" "$@"); }
echo theirs | other write R/A/text; other rm -r R/B
put M.xmind/R/A/text ours
cp "$LIB/M.xmind" "$T/before"; cp "$T/other.xmind" "$T/other-before"
fails '1 conflict' mindfs merge M.xmind "$T/other.xmind" > "$T/said"
grep -q 'R/ours.*ours has "ours", and theirs has "theirs"' "$T/said"
mindfs merge M.xmind "$T/other.xmind" --prefer theirs --dry-run --json > "$T/said"
grep -q '"change":"removed"' "$T/said"
fails 'not a map' mindfs merge M.xmind/R "$T/other.xmind"
mkdir N.mm; fails 'cannot be merged' mindfs merge M.xmind N.mm
cmp "$T/before" "$LIB/M.xmind"
outside merge M.xmind "$T/other.xmind" --base "$T/base" --prefer theirs
[ "$(outside ls M.xmind/R | grep -c 'theirs\|B')" -eq 1 ]
cmp "$T/other-before" "$T/other.xmind"
