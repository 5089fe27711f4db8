# An append-only mount may rewrite a note that it added.
# flags: --append-only
mkdir M
printf -- '- Trip\n  - Mine\n    > a note of some length\n' > M/map.md
for value in x y; do cat <<< "$value" > M/Trip/Mine/note; done
is M/Trip/Mine/note y
