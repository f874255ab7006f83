// Package version says which build of Pinion this is.
package version

import "runtime/debug"

// release is set by the linker: see the Makefile.
var release string

// String is the release's version, else the one that Go recorded at build time, else "dev".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
