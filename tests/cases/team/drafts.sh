# A draft by files and by commands: nothing lands until it is accepted, and a discard can be taken back.
mkdir P Old
printf -- '- R\n  - A\n    > old\n  - B\n' > P/map.md
draft=$(mindfs draft new tidy)
[ "$draft" -ef .mindfs/drafts/tidy ]
fails EEXIST mkdir .mindfs/drafts/Tidy
[ "$(ls .mindfs/drafts)" = tidy ]
mkdir "$draft/P/R/C" "$draft/New.mm" "$draft/New.mm/N"
ln -s ../A "$draft/P/R/C/see"
rm -r "$draft/P/R/B"
mv "$draft/Old" "$draft/Older"
echo why | mindfs write --draft tidy P/R/A/note
(cd "$draft/.mindfs/as/ana" && mindfs cp P/R/A P/R/Copy && mindfs log P -n 1 | grep -q 'ana$')
is "$draft/P/R/Copy/note" why
grep -q R/A "$draft/.mindfs/search/why"
is .mindfs/search/why ''
[ "$(ls "$LIB" | xargs)" = 'Old.mindnode P.mindnode' ]
[ "$(mindfs draft list | cut -f1,3)" = $'tidy\tNew.mm, Older, P' ]
mindfs draft diff tidy --json | grep -q '"change":"moved map"'
fails ENOTEMPTY rmdir "$draft"
fails EPERM mv "$draft/P/R/C" P/R/

mindfs draft discard tidy
[ ! -e "$draft" ]
fails 'no draft' mindfs draft accept tidy
mindfs draft restore tidy
mindfs draft accept tidy P/R/B "$draft/P/R/C"
[ "$(cd P/R && echo */)" = 'A/ C/' ]
put P/R/A/note other
fails '1 conflict' mindfs draft accept tidy > "$T/said"
grep -q $'^P/R/A\t.*conflict' "$T/said"
[ ! -e New.mm ]
mindfs draft accept tidy --prefer draft
is P/R/A/note why
[[ -d New.mm/N && -d Older && -L P/R/C/see@A ]]
[ -z "$(ls .mindfs/drafts)" ]
mindfs undo P --by tidy
is P/R/A/note other
