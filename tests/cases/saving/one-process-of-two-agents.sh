# A process that read the outline twice may be two agents, so both additions stay.
# needs: python3
mkdir -p M/Trip
python3 - << 'END'
texts = [open("M/map.md").read() for _ in range(2)]
for text, line in zip(texts, ("Fly", "Sleep")):
    with open("M/map.md", "w") as file:
        file.write(text.replace("<!--", f"  - {line}\n<!--"))
END
[ "$(echo M/Trip/*/)" = 'M/Trip/Fly/ M/Trip/Sleep/' ]
