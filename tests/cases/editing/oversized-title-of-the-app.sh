# A title and a note past their limits, which the app wrote, block no edit of another line.
long=$(head -c 1100000 /dev/zero | tr '\0' x)
note="<richcontent TYPE=\"NOTE\"><html><body><p>$long</p><p>more</p></body></html></richcontent>"
echo "<map><node TEXT=\"Trip\" ID=\"ID_1\"><node TEXT=\"$long\" ID=\"ID_2\">$note</node></node></map>" > "$LIB/M.mm"
soon test -d M.mm/Trip
sed_i 's/^- Trip/- Tour/' M.mm/map.md
sed_i 's/^- Tour/- Walk/' M.mm/.mindfs/full.md
grep -q 'TEXT="Walk"' "$LIB/M.mm"
fails EFBIG sed_i 's/^  - x/  - y/' M.mm/map.md
