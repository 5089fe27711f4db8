# A file with a merge conflict is refused, and one in another encoding loses no character.
printf '<map>\n<node TEXT="R">\n<<<<<<< HEAD\n<node TEXT="a"/>\n=======\n<node TEXT="b"/>\n>>>>>>> other\n</node>\n</map>\n' > "$LIB/merged.mm"
printf '<?xml version="1.0" encoding="ISO-8859-1"?>\n<map><node TEXT="caf\xe9"/></map>\n' > "$LIB/latin.mm"
printf '<map><node TEXT="caf\xe9"/></map>\n' > "$LIB/undeclared.mm"
soon grep 'line 3: .*merge conflict' merged.mm/UNREADABLE.txt
soon mkdir latin.mm/café/😀
grep -aq '&#xd83d;&#xde00;' "$LIB/latin.mm"
is <(outside cat latin.mm/café/😀/text) 😀
fails "another encoding.*line 1" mindfs cp undeclared.mm Copy.xmind
