# A map's folder keeps its extension, which picks its format and cannot change.
cp "$SAMPLES"/trip.{mm,opml,monkeymap.json} "$LIB"
mkdir -p "$LIB/.graph.monkeymap" "$LIB/folder.mm"
cp "$SAMPLES/trip.monkeymap.json" "$LIB/.graph.monkeymap/manifest.json"
printf '// A view\n#import <Cocoa/Cocoa.h>\n' > "$LIB/View.mm"
mkdir Plan.xmind Ideas.mm Old
mv "$LIB/Old.mindnode" "$LIB/Old.xmind.mindnode"
soon test -d Old.xmind
[ "$(echo */)" = 'Ideas.mm/ Old.xmind/ Plan.xmind/ folder.mm/ graph.monkeymap/ trip.mm/ trip.monkeymap.json/ trip.opml/' ]
[ "$(head -c 2 "$LIB/Plan.xmind")" = PK ]
[ "$(head -c 14 "$LIB/Ideas.mm")" = '<map version="' ]

fails EPERM mv Plan.xmind Plan.mm
fails EPERM mv Plan.xmind Plan
mkdir New.opml
test -f "$LIB/New.opml"
mv Plan.xmind folder.mm/Later.xmind
mv graph.monkeymap net.monkeymap
mv Old.xmind Older.xmind
mkdir Older.xmind/main.mm
ls "$LIB/folder.mm/Later.xmind" "$LIB/.net.monkeymap" "$LIB/Older.xmind.mindnode"
[ "$(grep -c Friday .mindfs/search/friday)" -eq 4 ]
