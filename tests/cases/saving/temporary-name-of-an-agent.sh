# A field's name with any ending in tmp is a temporary name, and other endings are refused.
mkdir -p M/Trip
put M/Trip/note.77.1800000000.2.helper-tmp Rainy
mv M/Trip/note.77.* M/Trip/note
is M/Trip/note Rainy
fails EPERM put M/Trip/note.txt x
