# Moving an unset field does not clear a set one.
mkdir -p M/Trip/{Fly,Sleep}
put M/Trip/Sleep/note kept
mv M/Trip/Fly/note M/Trip/Sleep/
soon is M/Trip/Sleep/note kept
