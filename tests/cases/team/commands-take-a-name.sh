# A command has the name of --as, or else of its path or its working folder, or else of MINDFS_AS.
mkdir -p P/R
top=$PWD
MINDFS_AS=env mindfs mkdir P/R/1
MINDFS_AS=env mindfs mkdir --as @flag P/R/2
(cd .mindfs/as/folder/P && MINDFS_AS=env mindfs mkdir R/3 && mindfs mkdir "$top/P/R/4")
mindfs mkdir .mindfs/as/path/P/R/5
(cd / && mindfs --library "$LIB" --state "$STATE" mkdir .mindfs/as/unmounted/P/R/6)
[ "$(mindfs log P -n 6 | cut -f6 | xargs)" = 'unmounted path folder folder flag env' ]
[ "$(mindfs log --by Folder | cut -f1,7 | xargs)" = 'P folder P folder' ]
mindfs log P --json -n 1 | grep -q '"author":"unmounted"'
[ "$(mindfs diff P --by folder --since 1h | cut -f1 | xargs)" = 'R/3 R/4' ]
[ "$(mindfs diff P --by flag | cut -f1,3 | xargs)" = 'R/2 added' ]
revision=$(mindfs log P --by flag | cut -f1)
[ "$(mindfs show P "$revision" | cut -f1 | xargs)" = "$revision R/2" ]

(cd .mindfs/as/flag && mindfs undo P)
mindfs undo P --by folder --since 1h
[ "$(cd P/R && echo */)" = '1/ 5/ 6/' ]
fails 'nothing to undo' mindfs undo P --as nobody
fails 'cannot be a name' mindfs ls --as 'a@b'
fails 'has no name' mindfs mount --as ana "$T/other"
