package tree

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// gitLocations are the environment variables that tell git where a repository's
// files are. Git sets some of them for its hooks.
var gitLocations = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
}

// Environ returns this process's environment, without the variables that would
// make git use another repository than the one around its working directory.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(gitLocations, name)
	})
}

// repository returns the top directory of the git work tree that contains dir, or
// dir if there is none. For a submodule it returns that of the superproject.
func repository(dir string) string {
	top := workTree(dir)
	if top == "" {
		return dir
	}
	if super := workTree(filepath.Dir(top)); super != "" && super != top {
		rel, _ := filepath.Rel(super, top)
		declared := regexp.MustCompile(`(?m)^\s*path\s*=\s*"?` + regexp.QuoteMeta(filepath.ToSlash(rel)) + `"?\s*$`)
		if text, _ := os.ReadFile(filepath.Join(super, ".gitmodules")); declared.Match(text) {
			return repository(super)
		}
	}
	return top
}

// workTree returns the nearest directory at or above dir that has a .git, or "".
func workTree(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// ignoredPaths returns the files and directories that git ignores in some work
// trees. If git fails there are none, which only makes the copies larger.
func ignoredPaths(tops ...string) map[string]bool {
	paths := map[string]bool{}
	for _, top := range slices.Compact(tops) {
		// A file system monitor would start a daemon and write to .git.
		cmd := exec.Command("git", "-c", "core.fsmonitor=",
			"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
		cmd.Dir = top
		cmd.Env = Environ()
		out, _ := cmd.Output()
		for name := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
			paths[filepath.Join(top, filepath.FromSlash(name))] = true
		}
	}
	return paths
}

// addGit gives the copies a repository of their own in place of the .git at path.
//
// In a submodule or a linked worktree, .git is a file that names a directory
// elsewhere. A copy of that file would let git change the user's repository. So
// .git is always a directory in a copy, with the contents of the one named.
func (s *Snapshot) addGit(path string) error {
	gitDir := path
	if target, ok := readPointer(path, "gitdir: "); ok {
		gitDir = target
	}
	if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err != nil {
		return nil // Git would not accept it either.
	}
	if err := s.addGitDirectory(gitDir, path); err != nil {
		return err
	}
	// A linked worktree keeps its branches and objects in a second directory.
	common, ok := readPointer(filepath.Join(gitDir, "commondir"), "")
	if !ok {
		return nil
	}
	s.Rewrite(filepath.Join(path, "commondir"), "common\n")
	return s.addGitDirectory(common, filepath.Join(path, "common"))
}

// readPointer returns the directory that a one-line file of git's names after prefix.
func readPointer(file, prefix string) (string, bool) {
	data, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return Resolve(target), ok && err == nil
}

// addGitDirectory lists what git needs of the directory from, as if it were at to.
// Hooks, reflogs, other worktrees and the repositories of submodules are left out.
func (s *Snapshot) addGitDirectory(from, to string) error {
	list, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, d := range list {
		source, path := filepath.Join(from, d.Name()), filepath.Join(to, d.Name())
		info, err := os.Stat(source)
		switch {
		case err != nil:
		case d.Name() == "objects":
			// Git reads objects from an alternate, and writes new ones to its own directory.
			s.Rewrite(filepath.Join(path, "info", "alternates"), Resolve(source)+"\n")
		case d.Name() == "gitdir": // It leads back to the user's work tree.
		case !info.IsDir() || slices.Contains([]string{"refs", "reftable", "info"}, d.Name()):
			err = s.addGitFiles(Resolve(source), path)
		}
		if err != nil && !unreadable(err) {
			return err
		}
	}
	return nil
}

var workTreeSetting = regexp.MustCompile(`(?im)^(\s*(?:\[core\]\s*)?worktree\s*=).*$`)

// addGitFiles lists a file, or the files in a directory, with their contents.
// The contents are read now because the user may commit or fetch during the run.
func (s *Snapshot) addGitFiles(from, to string) error {
	return filepath.WalkDir(from, func(source string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(source)
		name := s.Rel(to + strings.TrimPrefix(source, from))
		var data []byte
		switch {
		case err != nil || strings.HasSuffix(name, ".lock"):
		case info.IsDir():
			s.add(name, directoryEntry(info))
		case info.Mode().IsRegular():
			data, err = os.ReadFile(source)
			if base := filepath.Base(name); base == "config" || base == "config.worktree" {
				data = workTreeSetting.ReplaceAll(data, []byte("$1 .."))
			}
			e := written(string(data))
			e.modified = info.ModTime() // Git compares the index's time with those of the files.
			s.add(name, e)
		}
		if unreadable(err) {
			return nil
		}
		return err
	})
}
