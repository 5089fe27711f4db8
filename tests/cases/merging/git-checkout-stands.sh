# needs: git
# A branch that git checks out looks like a stale save, and is none.
g() { git -C "$LIB" -c user.name=t -c user.email=t@example.org "$@"; }
g init -q -b one
mkdir -p M/R M.xmind/R M.mm/R; g add -A; g commit -qm base; g checkout -qb two
mkdir "$T/copy"; cp -R "$LIB"/M.* "$T/copy"
for map in M M.xmind M.mm; do (cd / && mindfs --library "$T/copy" --state "$T/other" mkdir $map/R/two); done
g clone -q . "$T/clone"; cp -R "$T/copy"/M.* "$T/clone"
g -C "$T/clone" commit -qam two; g checkout -q one; g fetch -q "$T/clone" two:two
mkdir {M,M.xmind,M.mm}/R/one; g commit -qam one
g checkout -q two
for map in M M.xmind M.mm; do soon test -d $map/R/two; done
sleep 1
[ -z "$(g status --porcelain)" ]
