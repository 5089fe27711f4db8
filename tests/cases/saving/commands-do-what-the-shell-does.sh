# Inside a mount the commands share its memory, and their refusals reach errors.
mkdir -p M/Trip/Fly
put M/Trip/Fly/task todo
mindfs mkdir M/Trip/Fly/Book
mindfs rm M/Trip/Fly/Book
soon is M/Trip/Fly/task todo
fails 'hint: write todo' mindfs write M/Trip/Fly/task <<< over
grep -q over M/.mindfs/errors
mindfs mkdir M/Trip/n
mindfs write M/Trip/n/text <<< Eat
mindfs write M/Trip/n/note <<< Fish
is M/Trip/Eat/note Fish
mkdir -p M/Trip/Eat/{a,b}
mindfs rm -r M/Trip/Eat
mindfs undo M --one
soon is M/Trip/Eat/b/text b
