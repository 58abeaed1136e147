name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Allow PID namespaces, and Chromium's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update -qq && sudo apt-get install -qq --no-install-recommends postgresql pgbouncer
      - run: go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - uses: golangci/golangci-lint-action@v9
      - run: for os in linux darwin windows; do GOOS=$os go vet ./...; done
      - run: npm install --ignore-scripts --prefix "$RUNNER_TEMP" axe-core@4.14.1 typescript@5.9.3
      - run: '"$RUNNER_TEMP/node_modules/.bin/tsc" -p mutants/report/internal/page/script/jsconfig.json'
      - run: go test ./...
        env:
          AXE_CORE: ${{ runner.temp }}/node_modules/axe-core/axe.min.js

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go test ./internal/platform
      - run: go test -short -timeout 30m ./...

  # The job's Go is too old to build mutate, so the action has to install another.
  action:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.20"
          cache: false
      - shell: bash
        run: |
          mkdir "$RUNNER_TEMP/fee"
          cp examples/fee/*.go "$RUNNER_TEMP/fee"
          printf 'module example.com/fee\n\ngo 1.20\n' > "$RUNNER_TEMP/fee/go.mod"
      - uses: ./
        with:
          base: ""
          working-directory: ${{ runner.temp }}/fee

  mutate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Allow PID namespaces, and Chromium's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update -qq && sudo apt-get install -qq --no-install-recommends postgresql pgbouncer
      - uses: ./
        with:
          args: --isolate require
