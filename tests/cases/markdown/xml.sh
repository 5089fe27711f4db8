# XML is refused, and none of its markup becomes a node.
mkdir M
printf '<opml version="2.0">\n<body>\n<outline text="Boat"/>\n</body>\n</opml>\n' > "$T/boat.opml"
fails EINVAL cp "$T/boat.opml" M/map.md
lacks '^- ' M/map.md
