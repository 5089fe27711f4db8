# A branch that another node links to cannot leave its map, since the link would be lost.
# needs: zip
echo '<map><node TEXT="R"><node TEXT="L" LINK="#T"/><node TEXT="T" ID="T"/></node></map>' > "$LIB/a.mm"
echo '[{"id":"s","rootTopic":{"id":"R","title":"R","children":{"attached":[
    {"id":"L","title":"L","href":"xmind:#T"},{"id":"T","title":"T"}]}}}]' > "$T/content.json"
zip -qj "$LIB/a.xmind" "$T/content.json"
mkdir Other
for map in a.mm a.xmind; do
    soon test -d $map/R/T
    fails EPERM mv $map/R/T Other/
    tail -n 1 .mindfs/errors | grep '"L".*"T"'
done
