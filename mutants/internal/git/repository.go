// Package git asks the git command what differs from a merge base. It changes
// nothing in the repository, not even the index.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// A repository is the work tree that holds a module.
type repository struct {
	top string
	// prefix leads from top to the module: "" or "services/api/".
	prefix string
}

func open(ctx context.Context, root string) (repository, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return repository{}, errors.New("git is not on PATH: install it to compare with a ref")
	}
	here := repository{top: root}
	top, err := here.line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return repository{}, fmt.Errorf("%s is in no git repository that can be read: %w", root, err)
	}
	prefix, err := here.line(ctx, "rev-parse", "--show-prefix")
	return repository{tree.Resolve(top), prefix}, err // Git may spell the path in another case.
}

// inherited lists the environment variables that would make git use another
// repository. Git sets some of them for hooks, relative to another directory.
var inherited = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
}

func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	// A file system monitor would start a daemon, and write to .git.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor="}, args...)...)
	cmd.Dir = r.top
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(inherited, name)
	})
	// With optional locks, git status rewrites the index.
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

// A failure is an exit of git with a status other than 0.
type failure struct {
	status int
	stderr string
}

func (f *failure) Error() string {
	return "git: " + cmp.Or(f.stderr, "exit status "+strconv.Itoa(f.status))
}

// answeredNo reports whether git ended with status 1, which means that it did
// not find what was asked for, or that it found a difference.
func answeredNo(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == 1
}

func output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return out, &failure{exit.ExitCode(), string(bytes.TrimSpace(exit.Stderr))}
	}
	return out, err
}

func (r repository) line(ctx context.Context, args ...string) (string, error) {
	out, err := output(ctx, r.command(ctx, args...))
	return strings.TrimSuffix(string(out), "\n"), err
}

// records runs a command that has the flag -z, and splits its output at NUL bytes.
func (r repository) records(ctx context.Context, args ...string) ([]string, error) {
	out, err := output(ctx, r.command(ctx, args...))
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// commit returns the ID of the commit that ref names, or "" if there is none.
func (r repository) commit(ctx context.Context, ref string) (string, error) {
	id, err := r.line(ctx, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if answeredNo(err) {
		return "", nil
	}
	return id, err
}

func (r repository) mergeBase(ctx context.Context, ref string) (string, error) {
	if ref == "" || strings.HasPrefix(ref, "-") {
		return "", fmt.Errorf("%q is not a ref: name a branch, a tag or a commit", ref)
	}
	if head, err := r.commit(ctx, "HEAD"); head == "" {
		return "", cmp.Or(err, fmt.Errorf("HEAD has no commit yet to compare with %q", ref))
	}
	id, err := r.commit(ctx, ref)
	if err != nil {
		return "", fmt.Errorf("ref %q: %w", ref, err)
	}
	if id == "" {
		if remote, _ := r.commit(ctx, "origin/"+ref); remote != "" {
			return "", fmt.Errorf("unknown ref %q: did you mean %q?", ref, "origin/"+ref)
		}
		return "", r.missing(ctx, fmt.Sprintf("unknown ref %q", ref),
			"name a branch, a tag or a commit that has been fetched")
	}
	base, err := r.line(ctx, "merge-base", id, "HEAD")
	if answeredNo(err) {
		return "", r.missing(ctx, fmt.Sprintf("%q and HEAD have no merge base", ref),
			"their histories are unrelated")
	}
	return base, err
}

// missing returns the error for something that is not in the history. In CI the
// cause is nearly always a shallow clone. If it is not, the error ends with otherwise.
func (r repository) missing(ctx context.Context, what, otherwise string) error {
	shallow, err := r.line(ctx, "rev-parse", "--is-shallow-repository")
	switch {
	case err != nil:
		return err
	case shallow == "true":
		return fmt.Errorf("%s in this shallow clone: "+
			"run git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*' "+
			"(in GitHub Actions, check out with fetch-depth: 0; in GitLab, set GIT_DEPTH: 0)", what)
	}
	return fmt.Errorf("%s: %s", what, otherwise)
}

// An entry is a file, a link or a submodule in a commit.
type entry struct{ mode, id string }

func (e entry) regular() bool { return strings.HasPrefix(e.mode, "100") }

// tree returns the entries of a commit by their paths from the top.
func (r repository) tree(ctx context.Context, commit string) (map[string]entry, error) {
	records, err := r.records(ctx, "ls-tree", "-r", "-z", commit)
	entries := make(map[string]entry, len(records))
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t") // "MODE TYPE ID"
		mode, _, _ := strings.Cut(about, " ")
		entries[path] = entry{mode, about[strings.LastIndex(about, " ")+1:]}
	}
	return entries, err
}

// blobs returns the contents of files, by their IDs.
func (r repository) blobs(ctx context.Context, ids []string) (map[string][]byte, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	cmd := r.command(ctx, "cat-file", "--batch=%(objectsize)")
	cmd.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	out, err := output(ctx, cmd)
	if err != nil {
		return nil, err
	}
	blobs := make(map[string][]byte, len(ids))
	for _, id := range ids {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cannot read object %s: %s", id, header)
		}
		blobs[id], out = rest[:size], rest[size+1:]
	}
	return blobs, nil
}
