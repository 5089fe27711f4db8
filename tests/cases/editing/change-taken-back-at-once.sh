# A save that only takes back the last one, with no evidence of one writer, is refused and not dropped.
mkdir -p J/R/{one,two}
edit() { sed "$1" J/map.md > "$T/edited" && cat "$T/edited" > J/map.md; }
edit s/one/uno/
edit s/two/dos/
# On a slow machine the file has its new comment by now, and then the edit is saved.
edit s/uno/one/ || true
test -d J/R/one || grep 'only takes back' J/.mindfs/errors

mkdir -p K/R/{one,two}
edit() { sed "$1" K/map.md > "$T/edited" && cat "$T/edited" > K/map.md; }
edit s/one/uno/
edit 's/uno/one/; s/two/dos/'
test -d K/R/dos
test -d K/R/one || grep '"uno" was kept' K/.mindfs/errors
