# A map that shares only its first node with a vanished one does not get that one's history.
mkdir -p Plan/Root
cp -R "$LIB/Plan.mindnode" "$T/Twin.mindnode"
mkdir Plan/Root/{a,b,c}
for name in x y z; do (cd /; mindfs --library "$T/Twin.mindnode" --state "$T/other" mkdir "Root/$name"); done
rm -r "$LIB/Plan.mindnode"
mv "$T/Twin.mindnode" "$LIB"
[ "$(mindfs log Twin | cut -f4)" = first ]
[ "$(mindfs log Plan | wc -l)" -eq 5 ]
