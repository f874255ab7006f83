package spec_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pinionhq/pinion/internal/awsschema"
	"github.com/pinionhq/pinion/internal/spec"
)

func TestValidateLocatesWhatAPlanWouldRefuse(t *testing.T) {
	const source = `taskDefinitions:
  - taskDefinition:
      family: web
      containerDefinitions:
        - name: app
          image: nginx
          memory: 128
          healthCheck:
            command: [CMD, /bin/ready]
            retries: 99
services:
  - serviceName: web
    taskDefinition: web
    desiredCount: 2
    autoScaling:
      minCapacity: 5
      maxCapacity: 2
`
	mustRead(t, source)
	problems, warnings, err := spec.Validate([]byte(source))
	if err != nil || len(warnings) > 0 {
		t.Fatalf("got %v and warnings %v", err, warnings)
	}
	var got []string
	for _, problem := range problems {
		got = append(got, fmt.Sprint(problem.Line, " ", problem.Path))
	}
	want := []string{
		"10 taskDefinitions[0].taskDefinition.containerDefinitions[0].healthCheck.retries",
		"17 services[0].autoScaling.maxCapacity",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s\n%q", diff, lines(problems))
	}
}

func TestValidateFailsAsReadDoes(t *testing.T) {
	_, _, err := spec.Validate([]byte("clusters: [{}]"))
	if diff := cmp.Diff([]string{"1 clusters[0].clusterName: clusterName is required"}, mistakesOf(t, err)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheManualSaysWhatChangingEachServiceFieldDoes(t *testing.T) {
	_, section, _ := strings.Cut(fixture(t, "../../../docs/spec.md"), "## What changing a service does")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, member := range awsschema.Request("CreateService").MemberNames() {
		if member != "clientToken" && !strings.Contains(section, "`"+member+"`") {
			t.Errorf("%s is missing", member)
		}
	}
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n([^#].*?)```").FindAllStringSubmatch(fixture(t, "../../../docs/spec.md"), -1)
	if len(examples) == 0 {
		t.Fatal("found no example")
	}
	for _, example := range examples {
		if problems, _, err := spec.Validate([]byte(example[1])); err != nil || len(problems) > 0 {
			t.Errorf("%v %q in\n%s", err, lines(problems), example[1])
		}
	}
}
