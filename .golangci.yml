version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # These are linked into other people's programs.
        small:
          files: ["${base-path}/drain/*.go", "${base-path}/guard/*.go", "${base-path}/fixtures/*.go", "${base-path}/internal/proc/*.go", "!$test"]
          deny:
            - { pkg: modernc.org/sqlite, desc: "storage belongs in guard/board" }
            - { pkg: golang.org/x/tools, desc: "only mutants loads Go code" }
            - { pkg: github.com/spf13, desc: "flags belong in cmd" }
            - { pkg: github.com/redhanded-go/redhanded/drain, desc: "imports point one way" }
            - { pkg: github.com/redhanded-go/redhanded/fixtures, desc: "imports point one way" }
            - { pkg: github.com/redhanded-go/redhanded/guard, desc: "imports point one way" }
        below-mutants:
          files: ["!${base-path}/mutants/**", "!${base-path}/cmd/mutate/**", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants, desc: "imports point one way" }
        below-probes:
          files: ["${base-path}/drain/**", "${base-path}/guard/**", "${base-path}/fixtures/**", "${base-path}/internal/**", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/probes, desc: "imports point one way" }
        battery:
          files: ["${base-path}/probes/*.go", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/guard, desc: "only a target knows the code under test" }
        mutants:
          files: ["${base-path}/mutants/**", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/guard, desc: "imports point one way" }
        values:
          files: ["${base-path}/mutants/mutant/*.go", "!$test"]
          allow: [$gostd]
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: _test\.go$, linters: [lll] }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
