# A merged save reads as it was written, but a writer who then fails gets the real outline.
for map in Refused Unmatched; do
    mkdir -p $map/R/{left,right}
    sed s/right/beta/ $map/map.md > "$T/slow"
    sed_i s/left/alpha/ $map/map.md
    cat "$T/slow" > $map/map.md
    if [ $map = Refused ]; then sed_i s/left/other/ $map/map.md || true; else sed_i s/absent/other/ $map/map.md; fi
    sed_i s/alpha/gamma/ $map/map.md
    soon test -d $map/R/gamma -a -d $map/R/beta
done
