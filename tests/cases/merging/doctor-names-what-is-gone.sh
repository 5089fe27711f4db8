# Doctor names a missing journal, a file that is no map any more, and a main file that is a symlink.
mkdir -p {Sealed,Journal,Zeros,Garbage}.mm/R Secret/R; mkdir Sealed.mm/R/n{1..130}
rm "$STATE"/history/Sealed*/sealed/* "$STATE"/history/Journal*/journal
head -c 600 /dev/zero > "$LIB/Zeros.mm"; echo garbage > "$LIB/Garbage.mm"
mkdir "$LIB/Link.mindnode"; ln -s ../Secret.mindnode/contents.xml "$LIB/Link.mindnode/"
cd /; fails 'checks failed' mindfs doctor --library "$LIB" --state "$STATE" > "$T/report"
for said in 'Sealed.mm.*127 versions are missing' 'Journal.mm.*\(journal.*missing\|set aside\)' 'FAIL  Zeros.mm' 'Garbage.mm.*no longer holds' 'Link.*symlink'; do
    grep -q "$said" "$T/report"
done
