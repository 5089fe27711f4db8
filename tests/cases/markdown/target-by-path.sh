# Of two nodes with one title, a path tells a connection's target.
mkdir M
cat > M/map.md << 'END'
- Port
  - Rail
- Starboard
  - Rail
- Paint
  ~ depends_on -> Starboard/Rail
END
is <(readlink M/Paint/depends_on@Rail) ../Starboard/Rail
