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
        # Each rule below lists the only packages that may import one stage of mutate.
        cli:
          files: ["!${base-path}/cmd/mutate/*", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/cli, desc: "imports point one way" }
        evidence:
          files: ["!${base-path}/mutants/cli/*", "!${base-path}/mutants/evidence/**", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/evidence, desc: "imports point one way" }
        cache:
          files: ["!${base-path}/mutants/*.go", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/cache, desc: "the engine knows nothing of cached verdicts" }
        engine:
          files: ["!${base-path}/mutants/*.go", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/engine, desc: "imports point one way" }
        profile:
          files: ["!${base-path}/mutants/internal/engine/*", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/profile, desc: "imports point one way" }
        plan:
          files: ["!${base-path}/mutants/internal/{engine,profile}/*", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/plan, desc: "a guess about speed must not reach a verdict" }
        judge:
          files: ["!${base-path}/mutants/internal/{engine,profile,plan}/*", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/judge, desc: "imports point one way" }
        runner:
          files: ["!${base-path}/mutants/internal/{draft,engine,profile,judge}/*", "!${base-path}/mutants/evidence/*", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/runner, desc: "only these start tests" }
        workspace:
          files: ["!${base-path}/mutants/*.go", "!${base-path}/mutants/{cli,evidence}/*", "!${base-path}/mutants/internal/{draft,engine}/*", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/workspace, desc: "imports point one way" }
        worker:
          files: ["!${base-path}/mutants/*.go", "!${base-path}/mutants/evidence/*", "!${base-path}/mutants/internal/{draft,engine,profile,judge,runner,cache,workspace}/*", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/worker, desc: "imports point one way" }
        weave:
          files: ["!${base-path}/mutants/internal/{draft,engine,profile,plan,judge,flow,rows,runner,worker,reuse}/*", "!${base-path}/mutants/internal/weave/**", "!$test"]
          deny:
            - { pkg: github.com/redhanded-go/redhanded/mutants/internal/weave, desc: "imports point one way" }
        pure-plan:
          files: ["${base-path}/mutants/internal/plan/*.go", "!$test"]
          deny:
            - { pkg: os, desc: "plan starts no process and reads no file" }
        # This package is copied into other people's modules.
        search:
          files: ["${base-path}/mutants/internal/draft/search/*.go", "!$test"]
          allow: [$gostd]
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
