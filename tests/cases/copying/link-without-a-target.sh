# A link waits for its target only in a copy, and is reported if that never comes.
mkdir -p M/Trip "$T/Fly"
# Where no process is named, any folder may be part of a copy for its first two seconds.
sleep 2.1
fails ENOENT ln -s ../Nowhere M/Trip/uses@Nowhere
ln -s ../Nowhere "$T/Fly/uses@Nowhere"
chmod 700 "$T/Fly"
cp -R "$T/Fly" M/Trip/
soon grep -q 'ended without' M/.mindfs/errors
[ ! -L M/Trip/Fly/uses@Nowhere ]
