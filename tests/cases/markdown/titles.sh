# Backslashes in code and maths, and numbers in brackets, are part of a title.
mkdir M
cat > M/map.md << 'END'
- Sum $\theta \neq \nu$
- Path `D:\new\text`
- Ticket [204816]
END
is M/Sum*/text 'Sum $\theta \neq \nu$'
is M/Path*/text 'Path `D:\new\text`'
is M/Ticket*/text 'Ticket [204816]'
