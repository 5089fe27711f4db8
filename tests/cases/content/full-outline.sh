# One edit of full.md changes a branch's titles and notes together.
mkdir -p M/Top/Job
put M/Top/Job/note 'an old way'
sed -i.bak 's/an old/a new/; s/ Job / Work /' M/Top/.mindfs/full.md
is M/Top/Work/note 'a new way'
