#!/usr/bin/env bash
# Builds bridge.rs into a copy of the fuser that mindfs uses, and prints the program's path.
#
#   build.sh FOLDER
set -euo pipefail
rig=$(dirname "$(realpath "$0")")
folder=$(realpath -m "${1:?usage: build.sh FOLDER}")
copy=$folder/fuser
bridge=$folder/target/debug/bridge
if [[ $bridge -nt $0 && $bridge -nt $rig/bridge.rs && $bridge -nt $rig/../../Cargo.lock ]]; then
    exec echo "$bridge"
fi

original=$(cargo metadata --locked --format-version 1 --filter-platform "$(rustc --print host-tuple)" \
    --manifest-path "$rig/../../Cargo.toml" | grep -o '"[^"]*/fuser-[0-9.]*/Cargo.toml"' | tr -d '"')
rm -rf "$copy"
mkdir -p "$folder"
cp -R "$(dirname "$original")" "$copy"
cd "$copy"
# It names the oldest Rust that fuser supports, which need not be installed.
rm rust-toolchain

# fuser compiles its server on Linux for its own tests, so only the conditions have to go.
find src -name '*.rs' -exec sed -i '/^ *#\[cfg(any(fuser_mount_impl = "nfs", test))\]$/d' {} +
cp "$rig/bridge.rs" src/mnt/nfs/
echo 'pub(crate) mod bridge;' >> src/mnt/nfs/mod.rs
echo 'pub use mnt::nfs::bridge::main as run_bridge;' >> src/lib.rs
echo 'fn main() -> impl std::process::Termination { fuser::run_bridge() }' > src/main.rs
printf '\n[[bin]]\nname = "bridge"\npath = "src/main.rs"\n\n[workspace]\n' >> Cargo.toml

RUSTFLAGS='--cap-lints allow -C debuginfo=0' cargo build --quiet --locked --bin bridge --target-dir "$folder/target"
echo "$bridge"
