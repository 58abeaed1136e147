package harm

import (
	"path"
	"slices"
	"strings"
)

// This file lists what is known to be harmless in the standard library. An omission
// costs a draft, and never does harm.

// harmlessPackages are harmless as a whole, apart from their exceptions.
var harmlessPackages = strings.Fields(`
	bufio bytes cmp compress/* container/* crypto/hmac crypto/md5 crypto/sha1 crypto/sha256 crypto/sha512
	crypto/subtle encoding encoding/ascii85 encoding/asn1 encoding/base32 encoding/base64 encoding/binary
	encoding/csv encoding/hex encoding/json encoding/pem encoding/xml errors fmt go/ast go/build/constraint
	go/constant go/format go/printer go/scanner go/token go/version hash hash/adler32 hash/crc32 hash/crc64 hash/fnv
	html image image/color io io/fs iter maps math math/big math/bits math/cmplx mime mime/quotedprintable net/mail
	net/netip net/textproto net/url path reflect regexp regexp/syntax slices sort strconv strings sync sync/atomic
	text/scanner text/tabwriter time unicode unicode/* unique unsafe`)

// exceptions are the members of harmlessPackages that are not harmless. A method is
// written as Type.Method.
var exceptions = map[string][]string{
	"fmt":           {"Scan*"},
	"mime":          {"*Extension*"},
	"net/textproto": {"Dial"},
	"reflect":       {"*.Method", "*.MethodByName", "*.Methods", "NewAt", "Select", "Value.Send", "Value.TrySend"},
	"sync":          {"WaitGroup.Go"},
	"time": {
		"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTicker", "NewTimer", "LoadLocation",
	},
}

// harmlessMembers are the harmless members of other packages.
var harmlessMembers = map[string][]string{
	"context":   {"Background", "TODO", "Cause", "WithValue", "WithCancel", "WithCancelCause", "WithoutCancel"},
	"io/ioutil": {"Discard", "NopCloser", "ReadAll"},
	"log":       {"Print*", "Panic*", "Logger.P*", "Logger.Output", "Logger.Writer"},
	"log/slog": {
		"Debug*", "Info*", "Warn*", "Error*", "Any", "Bool", "Duration", "Int*", "String", "Attr*", "Value*",
		"Level*", "Logger*",
	},
	"net": {
		"ParseIP", "ParseCIDR", "ParseMAC", "CIDRMask", "IPv4*", "IP", "IP.*", "IPMask*", "IPNet*", "HardwareAddr*",
		"JoinHostPort", "SplitHostPort",
	},
	"net/http": {"CanonicalHeaderKey", "Cookie", "Cookie.*", "Header", "Header.*", "ParseTime", "StatusText"},
	"os":       {"IsExist", "IsNotExist", "IsPathSeparator", "IsPermission", "Expand", "FileMode", "FileInfo"},
	"path/filepath": {
		"Base", "Clean", "Dir", "Ext", "FromSlash", "IsAbs", "IsLocal", "Join", "Match", "Rel", "Separator", "Split",
		"SplitList", "ToSlash", "VolumeName",
	},
	"runtime": {"Caller*", "Error", "Frame*", "Func*", "GOARCH", "GOOS", "KeepAlive"},
}

// standardCalls are the methods that the harmless parts of the standard library may
// call through an interface.
var standardCalls = strings.Fields(`
	Error Unwrap Is As Timeout Temporary String GoString Format Scan LogValue Marshal* Unmarshal* Append* Token IsZero
	Read* Write* Unread* Seek Close Flush Reset Len Less Swap Push Pop Sum* Size BlockSize Clone
	Open Stat Lstat Sub Glob Name Mode ModTime IsDir Sys Type Info Deadline Done Err Value AfterFunc Lock Unlock
	Enabled Handle WithAttrs WithGroup Level Visit Pos End Uint* PutUint*
	At Bounds ColorModel Convert RGBA* Opaque`)

// isHarmlessStandard reports whether a member of a package of the standard library is harmless.
func isHarmlessStandard(pkg, member string) bool {
	return matches(harmlessPackages, pkg) && !matches(exceptions[pkg], member) || matches(harmlessMembers[pkg], member)
}

func matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(glob, name) // the globs of this file are valid
		return ok
	})
}
