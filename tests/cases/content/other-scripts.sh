# A search needs no accents, and a picture sets Arabic from right to left.
mkdir -p M/Crème M/İzmir M/قارب؟
is <(cut -f1 M/.mindfs/search/CREME M/.mindfs/search/izmir) $'Crème\nİzmir'
is <(grep -c 'direction="rtl">قارب؟<' M/map.svg) 1
