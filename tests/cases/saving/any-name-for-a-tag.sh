# No name of a tag is taken for a temporary file.
mkdir -p M/Trip
put M/Trip/tags soon
mv M/.mindfs/tags/soon M/.mindfs/tags/LastCall
soon is M/Trip/tags LastCall
put M/.mindfs/tags/ToBeDone '#00ff00'
sed -i.tmp s/00ff00/0000ff/ M/.mindfs/tags/ToBeDone
outside cat M/.mindfs/tags/ToBeDone | grep -q 0000ff
