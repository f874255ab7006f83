package localpg

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	binVariable   = "PINION_POSTGRES_BIN"
	oldestVersion = 13
)

// usualPlaces are where packages put a server that they keep off the PATH.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin",         // Debian, Ubuntu
	"/usr/pgsql-*/bin",                  // Red Hat
	"/usr/libexec/postgresql*",          // Alpine
	"/opt/homebrew/opt/postgresql*/bin", // Homebrew
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// installation is a directory that holds initdb and postgres.
type installation struct {
	dir   string
	major int
}

// findInstallation finds the given major version or, given 0, the newest.
func findInstallation(ctx context.Context, major int) (installation, error) {
	var found []installation
	for _, dir := range candidateDirs() {
		if candidate, ok := probe(ctx, dir); ok {
			found = append(found, candidate)
		}
	}
	if err := ctx.Err(); err != nil {
		return installation{}, err
	}
	if dir := os.Getenv(binVariable); dir != "" && len(found) == 0 {
		return installation{}, fmt.Errorf("%s is %s, which has no working initdb and postgres; correct it or unset it", binVariable, dir)
	}
	return choose(found, major)
}

func candidateDirs() []string {
	if dir := os.Getenv(binVariable); dir != "" {
		return []string{dir}
	}
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, pattern := range usualPlaces {
		matches, _ := filepath.Glob(pattern) // Only a malformed pattern fails.
		dirs = append(dirs, matches...)
	}
	return dirs
}

func probe(ctx context.Context, dir string) (installation, bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return installation{}, false
	}
	if _, err := exec.LookPath(filepath.Join(dir, "initdb")); err != nil {
		return installation{}, false
	}
	output, err := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	if err != nil {
		return installation{}, false
	}
	found := installation{dir: dir}
	_, err = fmt.Sscanf(string(output), "postgres (PostgreSQL) %d", &found.major)
	return found, err == nil
}

func choose(found []installation, major int) (installation, error) {
	slices.SortStableFunc(found, func(a, b installation) int { return cmp.Compare(b.major, a.major) })
	var others []string
	for _, candidate := range found {
		if candidate.major == major || (major == 0 && candidate.major >= oldestVersion) {
			return candidate, nil
		}
		others = append(others, fmt.Sprintf("%d in %s", candidate.major, candidate.dir))
	}
	seen := cmp.Or(strings.Join(others, ", "), "none")
	if major != 0 {
		return installation{}, fmt.Errorf("the data was written by Postgres %d, which is not installed (found: %s), and is untouched; "+
			"install Postgres %d or set %s to its bin folder, or upgrade the data with pg_upgrade", major, seen, major, binVariable)
	}
	return installation{}, fmt.Errorf("no Postgres server of version %d or newer is installed (found: %s); "+
		"install one (apt-get install postgresql, dnf install postgresql-server, brew install postgresql@17), "+
		"set %s to its bin folder, or set DATABASE_URL to use a database elsewhere", oldestVersion, seen, binVariable)
}
