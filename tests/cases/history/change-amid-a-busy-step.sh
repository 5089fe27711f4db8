# A version can be found again however many changes followed it within its step.
mkdir -p Plan/Root/{Diary,Mine}
echo draft > Plan/Root/Mine/note
echo final > Plan/Root/Mine/note
for line in $(seq 140); do echo "$line" >> Plan/Root/Diary/note; done
versions=(Plan/.mindfs/history/*)
[ "${#versions[@]}" = 146 ]
is "${versions[4]}/Root/Mine/note" draft
