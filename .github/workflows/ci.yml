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
      - run: rustup update stable
      - run: sudo git config --system --add safe.directory '*'
      - run: sudo --preserve-env env "PATH=$PATH" bash .ci/run

  macos:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # GitHub names its image of macOS 27 for the Xcode on it. No hosted runner loads a kernel extension.
        runner: [macos-15, macos-15-intel, macos-26, xcode-27]
        backend: [nfs]
        include:
          - runner: xcode-27
            backend: fskit
    env:
      MINDFS_BACKEND: ${{ matrix.backend }}
    steps:
      - uses: actions/checkout@v4
      # A newer clippy has new lints, which would fail the job for no fault of the change.
      - run: rustup toolchain install 1.95 --profile minimal --component clippy && rustup default 1.95
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --lib
      - if: matrix.backend == 'fskit'
        run: brew update && brew install --cask macfuse && scripts/enable_macfuse.sh
      - id: build
        run: cargo build --locked --all-targets
      # Each of these tells something of its own, so each runs although another has failed.
      - name: Doctor
        timeout-minutes: 5
        run: target/debug/mindfs doctor
      - name: Mount tests
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        timeout-minutes: 20
        run: cargo test --locked --test mindfs -- --show-output
      - name: Ways of saving and copying
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        timeout-minutes: 15
        run: |
          cargo test --locked --test mindfs -- --ignored --show-output cases::
