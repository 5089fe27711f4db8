# Logseq's tasks, a box with a no-break space, prices around a link, and dates as people type them.
mkdir L B
printf -- '- NOW Call\n- LATER Write\n  DEADLINE: <2027-03-02 Tue>\n- DONE Pay\n' > L/map.md
is L/Call/task doing
is L/Pay/task done
is L/Write/tags due:2027-03-02
printf -- '- [\xc2\xa0] Boxed\n- From $3 at [the shop](https://example.org/s) to $5\n' > B/map.md
is B/Boxed/task todo
grep -q '"text": *"From $3 at the shop to $5"' B/.mindfs/map.json
for date in '2 March 2027' 'Mar 2nd, 2027'; do
    put B/Boxed/.mindfs/due "$date"
    is B/Boxed/tags due:2027-03-02
done
put B/Boxed/.mindfs/due 2027-03-02T12:00+01:00
grep -q '^due:2027-03-0[123]T..:..$' B/Boxed/tags
fails EINVAL put B/Boxed/.mindfs/due 03/02/2027
