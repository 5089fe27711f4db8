# The same holds beside a shell that truncates before it writes.
# needs: pids
mkdir M
for n in $(seq 20); do printf -- '- %s\n  > first\n' "$n"; done > M/map.md
for n in $(seq 20); do
    for value in longer-than-first short; do sleep 0.01; put "M/$n/note" $value; done &
    while kill -0 $! 2> /dev/null; do
        read -r value < "M/$n/note"
        case $value in first | longer-than-first | short) ;; *) false ;; esac
    done
    wait $!
done
