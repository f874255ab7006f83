package spec_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/doc"
	"github.com/pinionhq/pinion/internal/spec"
)

func sameText(t *testing.T, want string, got []byte, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, got)
	}
}

func TestAdd(t *testing.T) {
	const cluster = "clusters: [{clusterName: b}]"
	for name, test := range map[string]struct{ source, more, want string }{
		"nothing to nothing":        {"", "{}", "{}\n"},
		"to a comment":              {"# prod\n", cluster, "# prod\n\nclusters:\n  - clusterName: b\n"},
		"to an empty list":          {"clusters: [] # soon\n", cluster, "clusters: # soon\n  - clusterName: b\n"},
		"to a null":                 {"clusters:\n", cluster, "clusters:\n  - clusterName: b\n"},
		"in section order":          {"services: []\n", cluster, "clusters:\n  - clusterName: b\nservices: []\n"},
		"flush lists, CRLF":         {"clusters:\r\n- clusterName: a # ours\r\n", cluster, "clusters:\r\n- clusterName: a # ours\r\n- clusterName: b\r\n"},
		"to an aliased list":        {"x-all: &all\n  - clusterName: a\nclusters: *all\n", cluster, "x-all: &all\n  - clusterName: a\nclusters:\n  - clusterName: a\n  - clusterName: b\n"},
		"beside an unwritten value": {"clusters: [{clusterName: a, tags: }]\n", cluster, "clusters: [{clusterName: a, tags: null}, {clusterName: b}]\n"},
		"JSON stays JSON": {
			"{\n\t\"x-note\": [1.10, \"<a>\", null]\n}", cluster,
			"{\n\t\"x-note\": [\n\t\t1.10,\n\t\t\"<a>\",\n\t\tnull\n\t],\n\t\"clusters\": [\n\t\t{\n\t\t\t\"clusterName\": \"b\"\n\t\t}\n\t]\n}\n",
		},
		"tidy": {
			"", container("cpu: 1, command: [run, --fast], environment: [{value: no, name: AB}, {value: 1.10, name: CD}]"),
			`taskDefinitions:
  - family: web
    containerDefinitions:
      - name: app
        image: nginx
        command: [run, "--fast"]
        cpu: 1
        environment:
          - name: AB
            value: "no"
          - name: CD
            value: "1.10"
`,
		},
		"a namesake of a dependency": {
			"services:\n  - {serviceName: web, cluster: shop, taskDefinition: 'a:1'}\n  - {serviceName: jobs, taskDefinition: 'a:1', pinion: {dependsOn: [web]}}\n",
			service("pinion: {manage: taskDefinition}"),
			`services:
  - {serviceName: web, cluster: shop, taskDefinition: 'a:1'}
  - {serviceName: jobs, taskDefinition: 'a:1', pinion: {dependsOn: [shop/web]}}
  - serviceName: web
    cluster: default
    taskDefinition: web:1
    pinion:
      manage: taskDefinition
`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := spec.Add([]byte(test.source), mustRead(t, test.more))
			sameText(t, test.want, got, err)
		})
	}
}

func TestAddLeavesWhatWasWritten(t *testing.T) {
	source := fixture(t, "shop.yaml")
	got, err := spec.Add([]byte(source), mustRead(t, service("")))
	if err != nil {
		t.Fatal(err)
	}
	// The new service is a namesake of none that is depended on.
	sameText(t, source+"\n  - serviceName: web\n    cluster: default\n    taskDefinition: web:1\n", got, err)
}

func TestAddRefusesWhatIsThere(t *testing.T) {
	_, err := spec.Add([]byte(service("")), mustRead(t, service("")))
	if got := mistakesOf(t, err); !strings.Contains(got[0], "declared twice") {
		t.Errorf("got %q", got)
	}
}

func TestAddedTextReadsBackTheSame(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"null", "Null", "~", "<<", "0o17", "1e3", "1.e", ".inf", "12:30", "a: b", "a #b", " a", "a\n", "\u0085", "\uFEFF"})
	text := rapid.OneOf(tricky, rapid.String(), rapid.StringMatching(`[a-z0-9./:@=+-]{1,6}`)).
		Filter(func(s string) bool { return !strings.ContainsRune(s, 0) })
	rapid.Check(t, func(t *rapid.T) {
		key, value := text.Draw(t, "key"), text.Draw(t, "value")
		want := deploy.Spec{TaskDefinitions: []doc.Value{doc.Of(doc.Object{"family": "web", "containerDefinitions": []any{
			doc.Object{"name": "app", "image": "nginx", "command": []string{key, value}, "dockerLabels": doc.Object{key: value}},
		}})}}
		for _, empty := range []string{"", "{}"} {
			source, err := spec.Add([]byte(empty), want)
			if err != nil {
				t.Fatal(err)
			}
			got, err := spec.Read(source)
			if err != nil || !doc.Of(got).Equal(doc.Of(want)) || json.Valid(source) != (empty == "{}") {
				t.Fatalf("%s read as %s, %v", source, doc.Of(got), err)
			}
		}
	})
}

func TestRemove(t *testing.T) {
	const family = `services:
  - &base
    serviceName: aa
    taskDefinition: web:1
    autoScaling: {minCapacity: 1, maxCapacity: 2}
  # The second.
  - <<: *base
    serviceName: bb
    pinion: {dependsOn: [aa]}
`
	for name, test := range map[string]struct {
		source  string
		address deploy.Address
		want    string
	}{
		"what is not there": {family, "cluster/none", family},
		"the last entry":    {"clusters:\n  - clusterName: a\n", "cluster/a", "clusters: []\n"},
		"from JSON":         {`{"clusters":[{"clusterName":"a"}]}`, "cluster/a", "{\n  \"clusters\": []\n}\n"},
		"an anchor that is used": {family, "service/default/aa", `services:
  # The second.
  - <<: &base
      serviceName: aa
      taskDefinition: web:1
      autoScaling: {minCapacity: 1, maxCapacity: 2}
    serviceName: bb
`},
		"inherited autoscaling": {family, "auto-scaling/default/bb", family + "    autoScaling: null\n"},
		"autoscaling that another inherits": {family, "auto-scaling/default/aa", `services:
  - serviceName: aa
    taskDefinition: web:1
  # The second.
  - <<: &base
      serviceName: aa
      taskDefinition: web:1
      autoScaling: {minCapacity: 1, maxCapacity: 2}
    serviceName: bb
    pinion: {dependsOn: [aa]}
`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := spec.Remove([]byte(test.source), []deploy.Address{test.address})
			sameText(t, test.want, got, err)
		})
	}
}

func TestRemoveRefusesAFamilyInUse(t *testing.T) {
	_, err := spec.Remove([]byte(fixture(t, "shop.yaml")), []deploy.Address{"task-definition/web"})
	if got := mistakesOf(t, err); !strings.Contains(got[0], `no family "web"`) {
		t.Errorf("got %q", got)
	}
}
