package dashboard

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pinionhq/pinion/api"
)

func TestRollbackTarget(t *testing.T) {
	first := api.Pin{ID: 1, Status: "good", Revision: "web:1"}
	reverted := api.Pin{ID: 2, Status: "reverted", Revision: "web:2"}
	current := api.Pin{ID: 3, Status: "good", Revision: "web:3", Current: true}
	pending := api.Pin{ID: 4, Status: "pending", Revision: "web:4"}
	madeWhileStaged := api.Pin{ID: 4, Status: "good", Revision: "web:4"}
	failed := api.Pin{ID: 4, Status: "failed", Revision: "web:4"}

	for name, test := range map[string]struct {
		live string
		pins []api.Pin
		want *api.Pin
	}{
		"settled":                     {"web:3", []api.Pin{current, reverted, first}, &first},
		"a rollout is under way":      {"web:3", []api.Pin{pending, current, first}, &current},
		"a failed rollout was left":   {"web:4", []api.Pin{failed, current, first}, &current},
		"a failed rollout was undone": {"web:3", []api.Pin{failed, current, first}, &first},
		"the current one was staged":  {"web:3", []api.Pin{current, madeWhileStaged, first}, &madeWhileStaged},
		"the first release":           {"web:3", []api.Pin{current}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			got := rollbackTarget(api.Service{Pin: &current, LiveRevision: test.live}, test.pins)
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestShortImage(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0123456789abcdef", 4)
	for name, test := range map[string]struct {
		image string
		want  [2]string
	}{
		"a tag":              {"registry.example.com/team/shop:1.5.0", [2]string{"shop", ":1.5.0"}},
		"a port and no tag":  {"localhost:5000/shop", [2]string{"shop", ""}},
		"a digest":           {"shop" + digest, [2]string{"shop", "@01234567"}},
		"a tag and a digest": {"team/shop:1" + digest, [2]string{"shop", ":1@01234567"}},
	} {
		t.Run(name, func(t *testing.T) {
			repository, version := shortImage(test.image)
			if diff := cmp.Diff(test.want, [2]string{repository, version}); diff != "" {
				t.Error(diff)
			}
		})
	}
}
