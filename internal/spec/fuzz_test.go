package spec_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/spec"
)

// FuzzRead holds any source to this: it is refused with a coded error that is safe to
// print, or else it can be checked, written out again, added to and removed from.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"shop.yaml", "shop.json", "described.json"} {
		f.Add([]byte(fixture(f, name)))
	}
	f.Add([]byte("x-a: &a {cpu: 1} # a\n" + container("<<: [*a], command: [a, 1]")))
	f.Add([]byte("clusters:\n- &a {clusterName: a} # b\n# c\n- <<: *a\n  clusterName: >-\n    b\n"))
	f.Add([]byte(scheduled("2027-01-31T09:00:00Z")))
	f.Add([]byte(service("deploymentConfiguration: {lifecycleHooks: [{hookDetails: {a: [1.5, true]}}]}")))
	more := mustRead(f, "clusters: [{clusterName: added-by-the-fuzz-target}]")

	f.Fuzz(func(t *testing.T, source []byte) {
		read, err := spec.Read(source)
		if err != nil {
			if deploy.CodeOf(err) != deploy.CodeTooLarge && strings.ContainsFunc(strings.Join(mistakesOf(t, err), ""), unicode.IsControl) {
				t.Errorf("a control character in %q", mistakesOf(t, err))
			}
			return
		}
		if _, _, err := spec.Validate(source); err != nil {
			t.Errorf("Validate: %v", err)
		}
		// Add and Remove fail unless their result reads back as it should.
		if _, err := spec.Add(nil, read); err != nil {
			t.Errorf("writing it afresh: %v", err)
		}
		if _, err := spec.Add(source, more); err != nil {
			t.Errorf("Add: %v", err)
		}
		for _, service := range read.Services {
			for _, address := range []deploy.Address{service.Address(), service.Address().As(deploy.KindAutoScaling)} {
				if _, err := spec.Remove(source, []deploy.Address{address}); err != nil {
					t.Errorf("Remove %s: %v", address, err)
				}
			}
		}
	})
}
