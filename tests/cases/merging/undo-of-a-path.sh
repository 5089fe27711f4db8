# Undo keeps to the branch that it is given, and a path that names nothing is refused.
mkdir -p M/R/{mine,theirs}; sleep 1.1
put M/R/mine/note m; put M/R/theirs/note t
fails 'M/R/nothing' mindfs undo M/R/nothing
fails nothing mindfs --library "$LIB/M.mindnode" --state "$STATE" undo nothing
(cd M/R/mine; mindfs undo .)
is M/R/mine/note ''; is M/R/theirs/note t
