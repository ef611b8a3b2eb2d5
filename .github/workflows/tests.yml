name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  suite:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade tests check out the last release
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install the sandbox
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap socat
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tests/run

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "pip>=25.1"
      - run: python -m pip install --group dev
      - name: Processes and files
        run: python -m pytest tests/store/test_platforms.py
      - name: Unit tests
        run: python -m pytest --numprocesses auto --continue-on-collection-errors --ignore tests/live --ignore tests/engines
