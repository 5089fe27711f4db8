name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The install check clones this checkout, which cannot be shallow.
          fetch-depth: 0
      - run: rustup update stable
      - run: sudo git config --system --add safe.directory '*'
      - run: sudo --preserve-env env "PATH=$PATH" bash .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        features: ["", macos-nfs]
    env:
      FEATURES: ${{ matrix.features }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo clippy --locked --all-targets --features "$FEATURES" -- -D warnings
      - run: cargo test --locked --lib --features "$FEATURES"
      # A hosted runner cannot approve macFUSE's extension, so only the NFS build can mount.
      - if: matrix.features == 'macos-nfs'
        run: |
          if [ "$(sw_vers -productVersion | cut -d. -f1)" -ge 27 ]; then
            cargo run --locked --features macos-nfs -- doctor
          else
            echo "::warning::Not mounted: this runner is older than macOS 27"
          fi
