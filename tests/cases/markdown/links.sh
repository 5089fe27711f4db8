# A link is stored as one, and shows in the export, in related and in a search.
mkdir M
put M/map.md '- Buy [varnish](https://shop.example/v?n=2)'
is 'M/Buy varnish/text' 'Buy varnish'
is M/.mindfs/export.md '- Buy [varnish](https://shop.example/v?n=2)'
grep -q '^Link: https://shop.example/v?n=2$' 'M/Buy varnish/.mindfs/related'
is <(cut -f1 M/.mindfs/search/shop.example) 'Buy varnish'
