# The functions that README.md lists.
set -eEuo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
export REPORT=$ASIDE/report.json OUT=$ASIDE/output
export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=case GIT_{AUTHOR,COMMITTER}_EMAIL=case@example.com

fail() { echo "$*"; exit 1; }
skip() { echo "$*"; exit 77; }

commit() {
  test -d "$TREE/.git" || git init --quiet --initial-branch main "$TREE"
  git add --all "$TREE"
  git commit --quiet --message "${1:-change}"
}

checksums() { find "$TREE" -name .git -prune -o -type f -exec cksum {} + | sort; }
running() { grep -alsF "CASE_RUN=$CASE_MARK" /proc/[0-9]*/environ | cut -d/ -f3 || :; }

start() {
  checksums > "$ASIDE/checksums"
  rm -f "$REPORT"
  if [[ $1 = run || $1 = merge ]]; then set -- "$@" --json "$REPORT"; fi
  set -m # without job control, a background job ignores SIGINT
  CASE_RUN=$CASE_MARK TMPDIR=$ASIDE/tmp mutate "$@" &> "$OUT" &
  PID=$!
  set +m
}

finish() {
  local status=0 killed=137
  wait "$PID" || status=$?
  cat "$OUT"
  ((status == $1)) || fail "exit $status, want $1"
  checksums | diff "$ASIDE/checksums" - || fail "the tree was changed"
  if ((status == killed)); then
    # The killed mutate cannot wait for its supervisors. They end by themselves.
    until [[ -z $(running) ]]; do sleep 0.05; done
    return
  fi
  [[ -z $(running) ]] || fail "processes were left"
  [[ -z $(ls -A "$ASIDE/tmp") ]] || fail "temporary files were left: $(find "$ASIDE/tmp" -mindepth 1 | head -20)"
}

expect() { start "${@:2}"; finish "$1"; }
says() { grep -Eiq -- "$1" "$OUT" || fail "the output does not say: $1"; }

each='.files | to_entries[] | .key as $file | .value.mutants[] | .file = $file | .line = .location.start.line'
mutants() { jq -c "$each" "$REPORT"; }
count() { jq "[$each | select(${1:-true})] | length" "$REPORT"; }
some() { (($(count "$1") > 0)) || fail "no mutant with $1"; }
none() { [[ $(count "$1") = 0 ]] || fail "there are mutants with $1"; }

marks() {
  local file line mark found
  found=$(jq -r "$each"' | "./\(.file):\(.line) \(.status)"' "$REPORT")
  has() { grep -qxF "$file:$line $1" <<< "$found"; }
  while IFS=: read -r file line mark; do
    case $mark in
      *killed) has Killed || has Timeout ;;
      *survived) has Survived ;;
      *uncovered) has NoCoverage ;;
      *none) ! grep -F "$file:$line " <<< "$found" | grep -v Ignored ;;
    esac || fail "$file:$line: $mark"
  done < <(grep -Ernoa --include '*.go' '// want (killed|survived|uncovered|none)' .)
}
