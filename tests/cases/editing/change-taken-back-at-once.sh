# A writer that reads before each edit can take its own edit back at once.
mkdir -p M/Trip/{one,two}
edit() { sed "$1" M/map.md > "$T/edited" && cat "$T/edited" > M/map.md; }
edit s/one/uno/
edit s/two/dos/
edit s/uno/one/
[ "$(echo M/Trip/*/)" = 'M/Trip/dos/ M/Trip/one/' ]
is .mindfs/errors ''
