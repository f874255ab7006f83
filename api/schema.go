package api

import _ "embed"

// SpecSchema is the JSON Schema of a spec, for editors. Package spec generates it.
//
//go:embed spec.schema.json
var SpecSchema []byte
