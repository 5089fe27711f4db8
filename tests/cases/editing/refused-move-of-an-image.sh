# A move of an image that is refused leaves no copy, within a map or between two.
# flags: --append-only
outside new A
outside new B
outside mkdir A/Trip A/Trip/Fly B/Trip
printf '%%PDF-1.4 %%%%EOF' | outside write A/Trip/image.pdf
soon test -e A/Trip/image.pdf -a -d B/Trip
for target in A/Trip/Fly B/Trip; do
    fails EPERM mv A/Trip/image.pdf $target/
    [ ! -e $target/image.pdf ]
done
[ -s A/Trip/image.pdf ]
