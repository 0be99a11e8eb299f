name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
      - name: Install Qt's system libraries, and run the checks and tests
        if: runner.os == 'Linux'
        run: bash .ci/run
      - name: Run the checks and tests
        if: runner.os != 'Linux'
        run: python packaging/run.py --test
