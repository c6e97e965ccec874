name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  # The compiler that the error snapshots are for.
  RUST: "1.95"

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        part: [tests, lints, soundness, users]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # .ci/released reads the last release
      - run: rustup toolchain install "$RUST" --profile minimal --component clippy,rustfmt && rustup default "$RUST"
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.part }}
      - run: bash .ci/run ${{ matrix.part }}

  command:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked -p context-check --test it -- "command::" "fidelity::" "script::" "map::"

  miri:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      MIRIFLAGS: -Zmiri-strict-provenance -Zmiri-disable-isolation
      MODEL_SEEDS: 0..3
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install nightly --profile minimal --component miri,rust-src && rustup default nightly
      - uses: Swatinem/rust-cache@v2
      - run: cargo miri test --locked -p context-runtime --test behaviour -- hidden_items:: races:: unwinding:: values::
      # The model forgets values on purpose.
      - run: MIRIFLAGS="$MIRIFLAGS -Zmiri-ignore-leaks" cargo miri test --locked -p context-runtime --test model

  outside:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      - uses: Swatinem/rust-cache@v2
      - run: bash .ci/outside
