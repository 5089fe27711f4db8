# The files in a node's .mindfs work with a shell's tools.
mkdir -p M/Top/Job
cd M/Top/Job/.mindfs
put note.md 'Ask **Kim** about [it](https://kim.example)'
sed -i.bak 's/about/for/' note.md
is note.md 'Ask **Kim** for [it](https://kim.example)'
is ../note 'Ask Kim for it'
put color '#102030'; put folded yes; put due 2027-05-01T08:30; put assignee kim
is ../tags $'due:2027-05-01T08:30\n@kim'
rm due note.md
is ../tags @kim
is ../note ''
put text.md '*Chore*'
soon test -d ../../Chore
is errors ''
