// Package api is Pinion's HTTP contract: the OpenAPI document, and the types,
// client and server interface generated from it.
package api

import _ "embed"

//go:generate go tool -modfile=../tools/go.mod oapi-codegen -config oapi-codegen.yaml openapi.yaml

// OpenAPI is the document that the rest of this package is generated from.
//
//go:embed openapi.yaml
var OpenAPI []byte
