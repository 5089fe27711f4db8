# A claim outlasts a write of other tags.
mkdir -p M/Job
put M/Job/task 'doing @kim'
put M/Job/tags soon
fails EEXIST put M/Job/task 'doing @lee'
is <(cut -f1,4 M/.mindfs/doing) $'Job\t@kim'
