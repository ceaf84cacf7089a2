# A tag such as v0.1.0 in; a draft release with a wheel and an archive for each platform out.
# This workflow has never been run.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --out wheels
      - name: Install the wheel, and run the examples outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          python3 -m venv installed
          installed/bin/pip install "$GITHUB_WORKSPACE"/wheels/*.whl
          installed/bin/pigiron examples
          installed/bin/pigiron examples/countries.pig
          installed/bin/pigiron test examples
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            installed/bin/pigiron --version | grep -F "pigiron ${GITHUB_REF_NAME#v},"
          fi
      - name: Put the same binary in an archive
        run: >-
          tar czf pigiron-${{ matrix.target }}.tar.gz
          LICENSE README.md CHANGELOG.md -C "$RUNNER_TEMP/installed/bin" pigiron
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            wheels/*.whl
            pigiron-*.tar.gz

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: built
          merge-multiple: true
      - run: >-
          gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md
          built/*.tar.gz built/wheels/*.whl
        env:
          GH_TOKEN: ${{ github.token }}
