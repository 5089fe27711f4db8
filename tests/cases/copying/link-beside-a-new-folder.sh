# A link does not wait for its target just because another process has made its folder a moment ago.
# needs: pids
mkdir -p M/Trip
fails ENOENT ln -s ../Nowhere M/Trip/uses@Nowhere
