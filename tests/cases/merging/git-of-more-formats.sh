# Git merges OPML and both versions of Monkey Map by node, and names a note that it would take from a node that stays.
# needs: git
export GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=a@example.org
mkdir "$T/repository"; cd "$T/repository"
m() { mindfs --library . --state "$T/own" "$@"; }
git init -q -b main; m git setup
maps=(P.opml P.monkeymap P.monkeymap.json)
for map in "${maps[@]}"; do m mkdir -p $map/R/A; echo one | m write $map/R/A/note; done
git add -A; git commit -qm base; git branch other
for side in other main; do
    git checkout -q $side
    for map in "${maps[@]}"; do m mkdir $map/R/$side; done
    git add -A; git commit -qm $side
done
git diff main other -- .P.monkeymap/manifest.json | grep '^+.*- other'
git merge -q --no-edit other
for map in "${maps[@]}"; do is <(m ls $map/R | grep -cxE 'main|other') 2; done

git checkout -qb removing; m rm -r P.monkeymap/R/A; git commit -qam removed
git checkout -q main; m mkdir P.monkeymap/R/A/B; git commit -qam added
git merge removing > "$T/said" 2>&1 || true
eval "$(grep -o 'git checkout HEAD -- [^`]*' "$T/said")"
is <(m cat P.monkeymap/R/A/note) one
