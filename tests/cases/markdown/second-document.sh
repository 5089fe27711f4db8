# Prose that meets a note which its writer has not seen adds to it, and errors says so.
mkdir M
printf '# Plan\n\nMonday.\n\nBoth days.\n\n- a\n' > M/map.md
for _ in 1 2; do
    printf '# Plan\n\nBoth days.\n\n[Tuesday](https://example.org/).\n\n- b\n' > M/map.md
    is M/Plan/.mindfs/note.md $'Both days.\n\n[Tuesday](https://example.org/).\n\nMonday.'
done
is <(grep -c 'replacing the note of "Plan"' M/.mindfs/errors) 1
printf -- '- Plan\n  > Replaced.\n' > M/map.md
is M/Plan/note Replaced.
