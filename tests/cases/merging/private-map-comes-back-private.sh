# The permissions of a map come back with it.
mkdir -p M/R M.xmind/R M.mm/R; chmod -R go= "$LIB"/M.*
for map in M M.xmind M.mm; do rm -r $map; mindfs undo $map; done
[ -z "$(find "$LIB"/M.{mindnode,xmind,mm} -perm -g+r)" ]
