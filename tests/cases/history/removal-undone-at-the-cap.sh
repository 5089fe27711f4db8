# With no room for history, the last step can still be taken back, and `errors` says what the cap costs.
# flags: --history-cap 1KB
mkdir -p Plan/Root/Branch/{One,Two}
echo precious > Plan/Root/Branch/One/note
sleep 1.2
rm -r Plan/Root/Branch
for _ in $(seq 100); do if grep -q 'its cap' .mindfs/errors; then break; fi; sleep 0.1; done
grep -q 'its cap' Plan/.mindfs/errors
mindfs undo Plan
is Plan/Root/Branch/One/note precious
