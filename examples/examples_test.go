package examples_test

import (
	"testing"

	"github.com/pinionhq/pinion/examples"
	"github.com/pinionhq/pinion/internal/spec"
)

func TestExamplesAreValidWithoutWarnings(t *testing.T) {
	files, err := examples.Files.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			source, err := examples.Files.ReadFile(file.Name())
			if err != nil {
				t.Fatal(err)
			}
			problems, warnings, err := spec.Validate(source)
			if err != nil || len(problems) > 0 || len(warnings) > 0 {
				t.Errorf("error: %v\nproblems: %+v\nwarnings: %+v", err, problems, warnings)
			}
		})
	}
}
