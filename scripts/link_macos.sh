#!/usr/bin/env bash
# Links mindfs for both kinds of Mac on Linux, which shows that the system has each C function that it calls.
# In place of Apple's SDK it uses text stubs. ZIG is the folder of the Python package ziglang, which
# has a list of libSystem's symbols. Each target needs Rust's standard library, or else its source.
#
#   link_macos.sh ZIG
set -euo pipefail
zig=$(realpath -e "${1:?usage: link_macos.sh ZIG}")
cd "$(dirname "$0")/.."
sdk=$PWD/target/darwin/sdk
foundation=System/Library/Frameworks/Foundation.framework

# stub INSTALL_NAME SYMBOLS: prints the stub of a library.
stub() {
    cat << END
--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos, x86_64-macos ]
install-name: '$1'
exports:
  - targets: [ arm64-macos, x86_64-macos ]
    symbols: [ $2 ]
...
END
}

mkdir -p "$sdk/usr/lib" "$sdk/$foundation"
# lld crashes on this name of an architecture.
sed 's/arm64e\.x1-/arm64-/g' "$zig/lib/libc/darwin/libSystem.tbd" > "$sdk/usr/lib/libSystem.tbd"
for part in c m iconv; do ln -sf libSystem.tbd "$sdk/usr/lib/lib$part.tbd"; done
# When the linker asks for another function of the Objective-C runtime, it belongs in this list.
stub /usr/lib/libobjc.A.dylib '_class_getInstanceMethod, _class_getName, _class_isMetaClass,
      _method_getName, _method_getTypeEncoding, _objc_alloc, _objc_autoreleasePoolPop,
      _objc_autoreleasePoolPush, _objc_getClass, _objc_msgSend, _objc_msgSend_stret, _objc_release, _objc_retain,
      _objc_retainAutoreleasedReturnValue, _object_getClass, _sel_getName, _sel_registerName' \
    > "$sdk/usr/lib/libobjc.tbd"
# Foundation's classes are found by name as the program runs, so it only has to be loaded.
stub "/$foundation/Versions/C/Foundation" _NSLog > "$sdk/$foundation/Foundation.tbd"

export SDKROOT=$sdk MACOSX_DEPLOYMENT_TARGET=12.0
export CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER=rust-lld CARGO_TARGET_X86_64_APPLE_DARWIN_LINKER=rust-lld
for pair in aarch64:0100000c x86_64:01000007; do
    target=${pair%:*}-apple-darwin
    program=target/darwin/$target/debug/mindfs
    cargo=(cargo)
    [ -d "$(rustc --print target-libdir --target "$target")" ] || cargo=(env RUSTC_BOOTSTRAP=1 cargo -Zbuild-std)
    # Nothing runs it, so optimising would only take time.
    "${cargo[@]}" build --locked --target "$target" --target-dir target/darwin --config profile.dev.opt-level=0 \
        --config profile.dev.package.mindfs.opt-level=0 --config profile.dev.package.mindfs.debug=false
    # The words of the header are its magic number, the processor, its subtype and the kind of file.
    read -r magic processor _ kind < <(od -An -N16 -tx4 "$program")
    if [ "$magic $processor $kind" != "feedfacf ${pair#*:} 00000002" ]; then
        echo "$program is no Mach-O program for $target" >&2
        exit 1
    fi
    grep -qaF "/$foundation/" "$program" || { echo "$program does not load Foundation" >&2; exit 1; }
    echo "Linked for $target."
done
