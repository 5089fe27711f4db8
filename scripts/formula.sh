#!/usr/bin/env bash
# Prints the Homebrew formula for a release, whose tarballs are in FOLDER and will be below REPOSITORY.
# With --check, it makes one from empty tarballs, and has Ruby check that.
#
#   formula.sh REPOSITORY VERSION FOLDER
#   formula.sh --check
set -euo pipefail
targets=(aarch64-apple-darwin x86_64-apple-darwin x86_64-unknown-linux-gnu)

# source_of TARGET: the lines that name a tarball.
source_of() {
    local name=mindfs-$version-$1.tar.gz sum
    sum=$(sha256sum < "$folder/$name")
    printf 'url "%s"\n      sha256 "%s"' "$repository/releases/download/v$version/$name" "${sum%% *}"
}

formula() {
    local repository=$1 version=$2 folder=$3 arm intel linux
    arm=$(source_of "${targets[0]}") intel=$(source_of "${targets[1]}") linux=$(source_of "${targets[2]}")
    cat << END
class Mindfs < Formula
  desc "Mount mind maps as folders and files"
  homepage "$repository"
  version "$version"
  license "MIT"

  on_macos do
    depends_on macos: :monterey
    on_arm do
      $arm
    end
    on_intel do
      $intel
    end
  end

  on_linux do
    on_intel do
      $linux
    end
  end

  def install
    bin.install "mindfs"
    man1.install "mindfs.1"
    bash_completion.install "completions/mindfs.bash" => "mindfs"
    zsh_completion.install "completions/_mindfs"
    fish_completion.install "completions/mindfs.fish"
    doc.install "README.md", "CHANGELOG.md", "docs", "examples"
  end

  test do
    mkdir "maps"
    system bin/"mindfs", "--library", "maps", "--state", "state", "new", "Trial"
    assert_path_exists testpath/"maps/Trial.mindnode"
  end
end
END
}

if [ "${1:-}" != --check ]; then
    formula "${1:?usage: formula.sh REPOSITORY VERSION FOLDER}" "${2:?}" "${3:?}"
    exit
fi
empty=$(mktemp -d)
trap 'rm -rf "$empty"' EXIT
for target in "${targets[@]}"; do : > "$empty/mindfs-1.0-$target.tar.gz"; done
formula https://example.org/mindfs 1.0 "$empty" > "$empty/mindfs.rb"
ruby -c "$empty/mindfs.rb"
[ "$(grep -c 'sha256 "e3b0c442[0-9a-f]*"' "$empty/mindfs.rb")" -eq ${#targets[@]} ]
