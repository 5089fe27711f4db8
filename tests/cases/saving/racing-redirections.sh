# Shells that replace one note at once all succeed, and one's whole value stays.
mkdir -p M/Trip
for _ in $(seq 40); do
    put M/Trip/note 'a long old value'
    shells=
    for value in xx yy zz; do put M/Trip/note $value & shells+=" $!"; done
    for shell in $shells; do wait "$shell"; done
    grep -Eqx 'xx|yy|zz' M/Trip/note
done
