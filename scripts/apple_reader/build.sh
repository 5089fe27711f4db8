#!/usr/bin/env bash
# Builds FOLDER/apple-reader from convert.c and the CoreFoundation in Debian 13's Swift runtime.
# That needs a newer C library than older Debians have, so all of it is unpacked into FOLDER and
# nothing is installed.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: build.sh FOLDER}" && cd "$1"

if [ ! -d unpacked ]; then
    rm -rf apt && mkdir -p apt/{lists/partial,parts,debs,root} && touch apt/status
    # shellcheck disable=SC2016 # apt expands this.
    archive=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive trixie main" >apt/list
    cat >apt/config <<END
Dir::Etc { SourceList "$PWD/apt/list"; SourceParts "$PWD/apt/parts"; };
Dir::State { Lists "$PWD/apt/lists"; status "$PWD/apt/status"; };
Dir::Cache "$PWD/apt";
APT::Sandbox::User "$(id -un)";
END
    apt-get -qq -c apt/config update
    (cd apt/debs && apt-get -qq -c ../config download libswiftlang libc6 libgcc-s1 libstdc++6)
    find apt/debs -name '*.deb' -exec dpkg-deb --extract {} apt/root ';'
    mv apt/root unpacked && rm -r apt
fi

swift=$(dirname "$(find "$PWD/unpacked" -name libFoundation.so -print -quit)")
loader=$(find "$PWD/unpacked" -type f -name 'ld-linux*' -print -quit)
cc "$here/convert.c" -o convert -L "$swift" -l Foundation \
    "-Wl,--allow-shlib-undefined,--dynamic-linker=$loader"
printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q\n' "$swift:$(dirname "$loader")" "$PWD/convert" >apple-reader
chmod +x apple-reader
