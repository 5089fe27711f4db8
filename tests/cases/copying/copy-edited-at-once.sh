# A copy of a map can be edited as soon as cp has ended.
mkdir -p B/R/{one,two,three}
cp -R B Copy
sed_i '/ one /d; s/ two / dos /' Copy/map.md
sleep 2.5
is <(cd Copy/R && echo */) 'dos/ three/'
is .mindfs/errors ''
