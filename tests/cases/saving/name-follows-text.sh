# After a write to text the new name is listed, and the old path goes on working.
mkdir -p M/Trip/{a,b/Below,c}
put M/Trip/a/text Fly
# Linux's NFS client would send mkdir for a name that it has not looked up, and errors would log that.
[ -d M/Trip/Fly ]
mkdir -p M/Trip/Fly/Book
put M/Trip/a/note Early
is M/Trip/Fly/note Early
[ -d M/Trip/a/Book ]
put M/Trip/b/text Gone
ls M/Trip/Gone/Below > /dev/null
rm -r M/Trip/b
put M/Trip/c/text Sleep
mv M/Trip/c M/Trip/Sleep
[ "$(echo M/Trip/*/ M/Trip/*/*/)" = 'M/Trip/Fly/ M/Trip/Sleep/ M/Trip/Fly/Book/' ]
[ ! -e M/Trip/c ]
is .mindfs/errors ''
