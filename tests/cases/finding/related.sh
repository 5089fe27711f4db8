# An ancestor's note is there once, also if the ancestor has a connection.
mkdir P
printf -- '- R\n  - Schema\n    > Money is cents.\n    - [ ] A\n  - Why\n    ~ context_for -> Schema\n' > P/map.md
is <(grep -c 'Money is cents' P/R/Schema/A/.mindfs/related) 1
