# One process that read the outline once makes one node of a line that grows.
# needs: pids
# needs: python3
mkdir -p M/Trip/{Fly,Sleep}
python3 - << 'END'
with open("M/map.md") as file:
    read = file.read()
for line in ("E", "Eat #f", "Eat out #food"):
    with open("M/map.md", "w") as file:
        file.write(read.replace("<!--", f"  - {line}\n<!--"))
END
[ "$(echo M/Trip/*/)" = 'M/Trip/Eat out/ M/Trip/Fly/ M/Trip/Sleep/' ]
is 'M/Trip/Eat out/tags' food
