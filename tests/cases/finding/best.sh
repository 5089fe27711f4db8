# The best hits come first and fit in 8 KB, and the command prints the same.
mkdir Data Other
{ printf -- '- R\n  - Why\n    > It is data.\n  - Databases\n  - Raw data\n  - Data raw\n'; seq -f '  - Some more data %g' 400; } > Other/map.md
cat .mindfs/best/data > "$T/best"
[ "$(wc -c < "$T/best")" -le 8000 ]
is <(head -n 3 "$T/best" | cut -f1) $'Data\nOther/R/Raw data\nOther/R/Data raw'
is <(tail -n 1 "$T/best" | grep -oE '^\([0-9]+') "($((405 - $(wc -l < "$T/best") + 1))"
mindfs search data | diff "$T/best" -
is <(mindfs search --all data | tail -n 2 | cut -f1) $'Other/R/Databases\nOther/R/Why'
is <(cut -f1 '.mindfs/best/"raw data"') 'Other/R/Raw data'
is <(cut -f1 '.mindfs/best/other why') Other/R/Why
is <(cd Other/R; mindfs search why | cut -f1) "$(cut -f1 Other/R/.mindfs/best/why)"
mindfs search --json why | grep '"left_out":0'
[ "$(wc -l < .mindfs/search/data)" -eq 404 ]
