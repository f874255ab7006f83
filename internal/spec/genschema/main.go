// Command genschema writes the spec's JSON Schema to a file.
package main

import (
	"log"
	"os"

	"github.com/pinionhq/pinion/internal/spec"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: genschema OUTPUT")
	}
	if err := os.WriteFile(os.Args[1], spec.JSONSchema(), 0o644); err != nil {
		log.Fatal(err)
	}
}
