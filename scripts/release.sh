#!/usr/bin/env bash
# Builds a tarball for this machine under target/dist, and prints its path.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${CARGO_TARGET_DIR:-target}
MACOSX_DEPLOYMENT_TARGET=12.0 cargo build --release --locked
mindfs=$target/release/mindfs
name="$("$mindfs" --version | tr ' ' -)-$(rustc --print host-tuple)"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/$name/completions" "$target/dist"
cp -R "$mindfs" README.md LICENSE CHANGELOG.md docs scripts/examples "$stage/$name"
"$mindfs" man >"$stage/$name/mindfs.1"
"$mindfs" completions bash >"$stage/$name/completions/mindfs.bash"
"$mindfs" completions zsh >"$stage/$name/completions/_mindfs"
"$mindfs" completions fish >"$stage/$name/completions/mindfs.fish"
tar -czf "$target/dist/$name.tar.gz" -C "$stage" "$name"
echo "$target/dist/$name.tar.gz"
