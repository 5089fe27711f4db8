# Each insertion that exits 0 is in the map once.
mkdir -p M/Trip/{a,b}
insert() {
    for n in $(seq 30); do
        if sed_i '/- '"$1"' \[/s/$/\
    - '"$1$n/" M/map.md; then echo "M/Trip/$1/$1$n/"; fi
    done > "$T/$1"
}
insert a &
insert b
wait $!
[ "$(cat "$T/a" "$T/b" | wc -l)" -ge 50 ]
soon eval '[ "$(sort "$T/a" "$T/b")" = "$(ls -d M/Trip/*/*/ | sort)" ]'
