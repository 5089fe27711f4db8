# If the backups are gone, that of the present version is made again before the next write.
mkdir -p Plan/Root
echo old > Plan/Root/note
rm "$STATE"/history/Plan-*/objects/*
echo new > Plan/Root/note
mindfs undo Plan --one
is Plan/Root/note old
