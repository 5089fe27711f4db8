# A second link named depends_on starts where the first did, and not at the first one's target.
# not through libnfs: its mount looks a new link up by the name that it was made under
mkdir -p M/Trip/{Fly,Pack,Visa}
ln -s ../Pack M/Trip/Fly/depends_on
ln -s ../Visa M/Trip/Fly/depends_on
[ "$(echo M/Trip/*/*@*)" = 'M/Trip/Fly/depends_on@Pack M/Trip/Fly/depends_on@Visa' ]
[ "$(outside ls M/Trip/Fly | grep -c depends_on@)" -eq 2 ]
