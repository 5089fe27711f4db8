name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          # The install check clones this checkout, which cannot be shallow.
          fetch-depth: 0
      - run: rustup update stable
      - run: sudo git config --system --add safe.directory '*'
      - run: sudo --preserve-env env "PATH=$PATH" bash .ci/run
      - run: sudo --preserve-env env "PATH=$PATH" bash .ci/release
      - uses: actions/upload-artifact@v4
        with:
          name: tarball-linux
          path: target/dist/*.tar.gz

  macos:
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: scripts/release.sh
      - uses: actions/upload-artifact@v4
        with:
          name: tarball-${{ matrix.runner }}
          path: target/dist/*.tar.gz

  publish:
    if: github.ref_type == 'tag'
    needs: [linux, macos]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*.tar.gz
      # With this file, the repository is a tap of Homebrew.
      - name: Formula
        run: |
          mkdir -p Formula
          scripts/formula.sh "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "${GITHUB_REF_NAME#v}" dist > Formula/mindfs.rb
          git add Formula
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit -m "Have Homebrew install $GITHUB_REF_NAME"
          git push
