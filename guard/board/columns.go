package board

import (
	"database/sql/driver"
	"encoding/json"
	"strings"
	"time"
)

// Both databases enforce column types, so each Scan gets the type that it expects.

// stamp stores a time as nanoseconds since 1970, and the zero time as 0.
type stamp time.Time

func (s stamp) Value() (driver.Value, error) {
	if time.Time(s).IsZero() {
		return int64(0), nil
	}
	return time.Time(s).UnixNano(), nil
}

func (s *stamp) Scan(src any) error {
	*s = stamp{}
	if nanos, _ := src.(int64); nanos != 0 {
		*s = stamp(time.Unix(0, nanos))
	}
	return nil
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
	*a = nil
	packed, _ := src.([]byte)
	if args, ok := strings.CutSuffix(string(packed), "\x00"); ok {
		*a = strings.Split(args, "\x00")
	}
	return nil
}

// blob stores a string that need not be UTF-8.
type blob string

func (b blob) Value() (driver.Value, error) { return []byte(b), nil }

func (b *blob) Scan(src any) error {
	text, _ := src.([]byte)
	*b = blob(text)
	return nil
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
	if text, _ := src.(string); text != noParams {
		return json.Unmarshal([]byte(text), p)
	}
	return nil
}
