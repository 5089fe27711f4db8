#!/usr/bin/env bash
# Installs the committed mindfs from outside the checkout, from a git URL or from the packaged crate,
# and has the binary mount the welcome library as root and as an ordinary user. Run it as root.
#
#   check_install.sh git|crate
set -euo pipefail
source=${1:?usage: check_install.sh git|crate}
checkout=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
work=$(mktemp -d)
chmod 755 "$work"

clean_up() {
    for point in "$work"/home-*/MindMaps; do umount -l "$point" 2>/dev/null || true; done
    rm -rf "$work"
}
trap clean_up EXIT

mounts() {
    local user=$1 home="$work/home-$1"
    install -d -o "$user" "$home"
    # shellcheck disable=SC2016  # The inner shell expands these.
    timeout 60 setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups \
        env -i HOME="$home" PATH="$work/$source/bin:/usr/bin:/bin" sh -ec '
            cd; mindfs mount --background >/dev/null
            mkdir MindMaps/Welcome/Installed
            mindfs unmount
            test "$(mindfs cat Welcome/Installed/text 2>/dev/null)" = Installed'
    echo "installed from $source: mounts as $user"
}

cd "$work"
# Optimising would take minutes, for a program that runs for seconds.
install=(cargo install --quiet --debug --locked --root "$source" --config profile.dev.package.mindfs.opt-level=0)
if [ "$source" = git ]; then
    "${install[@]}" --git "file://$checkout" mindfs
else
    cargo package --quiet --locked --no-verify --manifest-path "$checkout/Cargo.toml"
    tar -xzf "$CARGO_TARGET_DIR"/package/mindfs-*.crate
    "${install[@]}" --path mindfs-*/
fi
for user in root nobody; do mounts "$user"; done
