# After a save that was merged, the outline shows what both writers did.
mkdir -p M/Trip/{left,right}
sed s/right/beta/ M/map.md > "$T/slow"
sed_i s/left/alpha/ M/map.md
cat "$T/slow" > M/map.md
sed_i s/alpha/gamma/ M/map.md
soon test -d M/Trip/gamma -a -d M/Trip/beta
