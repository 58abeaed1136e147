//go:build !linux && !darwin

package worker

import (
	"io/fs"
	"time"
)

// accessTime returns the zero Time, so that every watched file counts as read.
func accessTime(fs.FileInfo) time.Time { return time.Time{} }
