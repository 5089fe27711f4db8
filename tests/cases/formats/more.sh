# What the app shows beside a title can be read and searched, and no copy drops it unsaid.
echo '<map><node TEXT="Roof"><attribute NAME="Trade" VALUE="slater"/></node></map>' > "$LIB/A.mm"
soon is A.mm/Roof/.mindfs/more "$(printf 'attributes\tTrade: slater')"
grep -q slater A.mm/.mindfs/map.json
grep -q Roof .mindfs/search/slater
fails 'EACCES|Permission denied|not permitted' put A.mm/Roof/.mindfs/more x
fails 'Trade: slater' mindfs export A.mm "$T/a.opml"
mindfs export --lossy A.mm "$T/a.opml" 2>&1 | grep 'Trade: slater'
mindfs export --lossy A.mm ../scratch/beside.opml
