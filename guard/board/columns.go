package board

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"strings"
	"time"
)

// stamp stores a time as nanoseconds since 1970, and the zero time as 0.
type stamp time.Time

func (s stamp) Value() (driver.Value, error) {
	if time.Time(s).IsZero() {
		return int64(0), nil
	}
	return time.Time(s).UnixNano(), nil
}

func (s *stamp) Scan(src any) error {
	var nanos sql.NullInt64
	err := nanos.Scan(src)
	*s = stamp{}
	if nanos.Int64 != 0 {
		*s = stamp(time.Unix(0, nanos.Int64))
	}
	return err
}

// argv stores each argument with a NUL after it. JSON would damage a file name
// that is not UTF-8.
type argv []string

func (a argv) Value() (driver.Value, error) {
	packed := []byte{}
	for _, arg := range a {
		packed = append(append(packed, arg...), 0)
	}
	return packed, nil
}

func (a *argv) Scan(src any) error {
	var packed sql.NullString
	err := packed.Scan(src)
	*a = nil
	if args, ok := strings.CutSuffix(packed.String, "\x00"); ok {
		*a = strings.Split(args, "\x00")
	}
	return err
}

// blob stores a string that need not be UTF-8.
type blob string

func (b blob) Value() (driver.Value, error) { return []byte(b), nil }

func (b *blob) Scan(src any) error {
	var text sql.NullString
	err := text.Scan(src)
	*b = blob(text.String)
	return err
}

// params stores parameters as a JSON object.
type params map[string]string

const noParams = "{}"

func (p params) Value() (driver.Value, error) {
	if len(p) == 0 {
		return noParams, nil
	}
	text, err := json.Marshal(map[string]string(p))
	return string(text), err
}

func (p *params) Scan(src any) error {
	*p = nil
	var text sql.NullString
	if err := text.Scan(src); err != nil || text.String == noParams {
		return err
	}
	return json.Unmarshal([]byte(text.String), p)
}
