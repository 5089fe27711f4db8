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
          name: tarball
          path: target/dist/*.tar.gz
