# An export gives the same titles, notes and tasks in another map.
mkdir -p A/Top/Step B
printf '# not a heading\n\n    x = a[0] * 2\n<b> & \\\n' > A/Top/note
put A/Top/Step/task dropped
printf 'Step #one\nand *two*\n' > A/Top/Step/text
cat A/.mindfs/export.md > B/map.md
cmp A/Top/note B/Top/note
cmp A/Top/Step/text B/Top/Step*/text
is B/Top/Step*/task dropped
