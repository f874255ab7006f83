// Package examples holds sample specs, for people to copy and for the demo and
// the tests to apply.
package examples

import "embed"

// Files are the specs, by file name.
//
//go:embed *.yaml *.json
var Files embed.FS
