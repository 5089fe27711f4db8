# needs: git
# A stale save is merged although it has been staged, and an edit of a branch that was checked out unseen is not.
g() { git -c user.name=t -c user.email=t@example.org "$@"; }
m() { mindfs --library "$T/repo" --state "$T/own" "$@"; }
mkdir "$T/repo"; cd "$T/repo"; g init -q -b one
m new M.mm; m mkdir M.mm/R; g add -A; g commit -qm base; g checkout -qb two
sed 's/TEXT="R"/TEXT="Root"/' M.mm > "$T/stale"
m mkdir M.mm/R/two; cp "$T/stale" M.mm; sleep 0.05; g add -A
m mkdir M.mm/Root/two/below
g commit -qam two; g checkout -q one
sed_i 's/TEXT="R"/TEXT="One"/' M.mm
m mkdir M.mm/One/later
lacks two M.mm
