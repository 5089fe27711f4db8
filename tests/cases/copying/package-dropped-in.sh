# A .mindnode that is copied into the mount is refused, and leaves nothing.
# needs: python3
mkdir -p A/Trip
cp -R "$LIB/A.mindnode" "$T/B.mindnode"
fails EPERM cp -R "$T/B.mindnode" .
fails EPERM python3 -c 'import shutil, sys; shutil.copytree(sys.argv[1], "B.mindnode")' "$T/B.mindnode"
[ "$(echo */ "$LIB"/*)" = "A/ $LIB/A.mindnode" ]
