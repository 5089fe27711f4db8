# A sticker is an SVG, and an edit of a note keeps the note's image.
# needs: python3 unzip
new_xmind P 'resources/star.svg=<svg xmlns="http://www.w3.org/2000/svg"/>' resources/plug.png=bytes << 'END'
[{"id":"s","rootTopic":{"id":"top","title":"Top","children":{"attached":[
{"id":"a","title":"Star","image":{"src":"xap:resources/star.svg"}},
{"id":"b","title":"Plug","notes":{"plain":{"content":"See:"},"html":{"content":{"paragraphs":[
{"spans":[{"text":"See:"},{"image":"xap:resources/plug.png"}]}]}}}}]}}}]
END
cp -R P.xmind/Top/Star P.xmind/Top/Plug/
grep -q '<svg' P.xmind/Top/Plug/Star/image.svg
echo Later >> P.xmind/Top/Plug/note
unzip -p "$LIB/P.xmind" content.json | grep -q plug.png
is <(unzip -p "$LIB/P.xmind" resources/plug.png) bytes
