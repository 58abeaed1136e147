package report

import (
	"io"

	"github.com/redhanded-go/redhanded/mutants/internal/baseline"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// ReadBaseline returns the IDs in a baseline file, for a [mutant.Gate]. A line
// holds an ID, a comment after "#", or both. The map is never nil. A file over
// 128 MiB is refused.
func ReadBaseline(r io.Reader) (map[string]bool, error) {
	file, err := parseBaseline(r)
	if err != nil {
		return nil, err
	}
	return file.IDs(), nil
}

// WriteBaseline writes a baseline that accepts the generated mutants that the
// tests missed in r, or caught only sometimes. The entries are sorted by ID.
//
// old is the previous content of the file, or nil. Its comments are kept, and
// so are its entries for mutants that have no verdict in r. whole means that r
// has every generated mutant of the module. An entry for a mutant that r lacks
// is then dropped, because its code is gone. A shard never counts as whole.
func WriteBaseline(w io.Writer, r *mutant.Result, old io.Reader, whole bool) error {
	file, err := parseBaseline(old)
	if err != nil {
		return err
	}
	file.Update(r, whole)
	return file.Write(w)
}

func parseBaseline(r io.Reader) (*baseline.File, error) {
	if r == nil {
		return baseline.New(), nil
	}
	return baseline.Parse(r)
}
