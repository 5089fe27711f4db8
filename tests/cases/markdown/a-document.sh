# A document that is copied in has its headings and items as nodes, and all else in their notes.
cat > "$T/plan.md" << 'END'
---
author: Kim
---
Boat
====

A refit, before the summer.

Hull
----
~~~py
# sand first
for plank in hull[1:]:
    sand(plank)
~~~

1. Scrape off the
   old paint
2. Prime
END
mkdir M
cp "$T/plan.md" M/map.md
soon test -d 'M/Boat/Hull/Scrape off the old paint'
is <(find M -mindepth 1 -type d | wc -l | tr -d ' ') 4
is M/Boat/note 'A refit, before the summer.'
is M/Boat/Hull/note "$(sed -n '/^~~~py/,/^~~~$/p' "$T/plan.md")"
grep -q 'front matter "author: Kim"' M/.mindfs/errors
