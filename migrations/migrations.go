// Package migrations holds the database schema. A released migration is never edited.
package migrations

import "embed"

// Files are in golang-migrate's format.
//
//go:embed *.sql
var Files embed.FS
