# In a document, a backslash before a letter is itself, and a box that cannot be kept is reported.
mkdir M
printf '%s\n' '# Setup' '' 'Read this.' '' '- [ ] Use C:\tools\new \#1' '  - [x] Tests' '- [ ] Docs' '  - [ ] Guide' > "$T/plan"
cp "$T/plan" M/map.md
is M/Setup/Use*/text 'Use C:\tools\new #1'
is M/Setup/Use*/task done
is <(cut -f3 M/.mindfs/errors | cut -d'"' -f1) 'line 5: saved without the box of '
