# A name that replaces a note keeps what another has added since it looked, even at an empty note.
mkdir -p P/R
ana=.mindfs/as/ana/P/R bob=.mindfs/as/bob/P/R
is $ana/note ''
echo 'by bob' >> $bob/note
put $ana/note 'by ana'
soon is P/R/note $'by ana\nby bob'
grep -q 'kept the lines' $ana/.mindfs/errors
is $ana/note $'by ana\nby bob'
echo 'late' >> P/R/note
echo 'all that ana saw is gone' > $ana/note.tmp
mv $ana/note.tmp $ana/note
is P/R/note $'all that ana saw is gone\nlate'
