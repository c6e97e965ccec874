name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # .ci/released checks out each release
      - name: Install the compiler that the error snapshots are for, and nightly
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup toolchain install nightly --profile minimal
          rustup default 1.95
      - run: bash .ci/run
