package awsschema

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/schemas"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/pinionhq/pinion/internal/doc"
)

// everything is a document with every member of the shape set.
func everything(s *Shape) any {
	switch s.Kind {
	case Structure, Union:
		members := doc.Object{}
		for name, member := range s.Members {
			members[name] = everything(member)
			if s.Kind == Union {
				break
			}
		}
		return members
	case List:
		return []any{everything(s.Item)}
	case Map:
		return doc.Object{"a.Key": everything(s.Item)}
	case String:
		return append(slices.Clone(s.Enum), "text")[0]
	case Boolean:
		return true
	case Number:
		return 1.5
	case Timestamp:
		return "2027-01-02T03:04:05.678Z"
	case Any:
		return doc.MustParse(`{"Free":[1,"form",{"x":true}]}`)
	default:
		return 7
	}
}

func TestEveryMemberOfEveryRequestRoundTrips(t *testing.T) {
	for _, input := range inputs {
		operation := strings.TrimSuffix(reflect.TypeOf(input).Name(), "Input")
		t.Run(operation, func(t *testing.T) {
			want := doc.Of(everything(Request(operation)))
			filled := reflect.New(reflect.TypeOf(input)).Interface()
			if err := Fill(filled, want); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want.Raw(), Document(filled).Raw()); diff != "" {
				t.Errorf("round trip (-want +got):\n%s", diff)
			}
			if kept := Keep(operation, want); !kept.Equal(want) {
				t.Errorf("Keep changed a valid request to %s", kept)
			}
		})
	}
}

// This fails when an SDK upgrade adds a union, or a variant, that the variants table lacks.
func TestMemberNamesAreThoseOnTheWire(t *testing.T) {
	var compare func(path string, shape *Shape, wire *smithy.Schema)
	compare = func(path string, shape *Shape, wire *smithy.Schema) {
		if shape.Kind == List {
			compare(path+"[]", shape.Item, wire.ListMember())
		}
		if shape.Members == nil {
			return
		}
		if len(shape.Members) != len(wire.Members()) {
			t.Errorf("%s has %d members, and %d on the wire", path, len(shape.Members), len(wire.Members()))
		}
		for name, member := range wire.Members() {
			if shape.Members[name] == nil {
				t.Errorf("%s lacks %s", path, name)
				continue
			}
			compare(path+"."+name, shape.Members[name], member)
		}
	}
	for operation, wire := range map[string]*smithy.Schema{
		"CreateCapacityProvider": schemas.CreateCapacityProviderRequest,
		"CreateCluster":          schemas.CreateClusterRequest,
		"RegisterTaskDefinition": schemas.RegisterTaskDefinitionRequest,
		"CreateService":          schemas.CreateServiceRequest,
		"UpdateService":          schemas.UpdateServiceRequest,
		"RunTask":                schemas.RunTaskRequest,
	} {
		compare(operation, Request(operation), wire)
	}
}

func TestFillKeepsEmptyApartFromOmitted(t *testing.T) {
	var input ecs.UpdateServiceInput
	if err := Fill(&input, doc.MustParse(`{"loadBalancers":[],"desiredCount":0}`)); err != nil {
		t.Fatal(err)
	}
	if input.LoadBalancers == nil || input.DesiredCount == nil {
		t.Errorf("an empty list or a zero was lost: %+v", input)
	}
	if input.ServiceRegistries != nil || input.EnableExecuteCommand != nil {
		t.Errorf("an omitted member was set: %+v", input)
	}
}

func TestFillRefuses(t *testing.T) {
	for name, test := range map[string]struct {
		input    any
		document string
		want     string
	}{
		"unknown member": {&ecs.CreateServiceInput{}, `{"tags":[{"name":"a"}]}`, `CreateServiceInput.tags[0]: unknown member "name"`},
		"wire case":      {&scaling.RegisterScalableTargetInput{}, `{"MinCapacity":1}`, `unknown member "MinCapacity"`},
		"empty name":     {&ecs.CreateServiceInput{}, `{"":1}`, `unknown member ""`},
		"text as number": {&ecs.CreateServiceInput{}, `{"desiredCount":"2"}`, "desiredCount: the value is not a valid int32"},
		"fraction":       {&ecs.CreateServiceInput{}, `{"desiredCount":1.5}`, "not a valid int32"},
		"overflow":       {&ecs.CreateServiceInput{}, `{"desiredCount":3000000000}`, "not a valid int32"},
		"object as list": {&ecs.CreateServiceInput{}, `{"tags":{}}`, "not a valid []types.Tag"},
		"bad time":       {&scaling.PutScheduledActionInput{}, `{"startTime":"soon"}`, "not a valid time.Time"},
		"empty union":    {&types.ServiceConnectConfiguration{}, `{"containerConfigurations":[{}]}`, "exactly one"},
		"not a pointer":  {ecs.CreateServiceInput{}, `{}`, "not a pointer"},
	} {
		t.Run(name, func(t *testing.T) {
			err := Fill(test.input, doc.MustParse(test.document))
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an error holding %q", err, test.want)
			}
		})
	}
}

func TestDocumentOfAnOutput(t *testing.T) {
	at := time.Date(2027, 1, 2, 4, 0, 0, 119_999_886, time.FixedZone("CET", 3600))
	got := Document(&ecs.DescribeServicesOutput{Services: []types.Service{{
		ServiceName: aws.String(""), CreatedAt: &at, LoadBalancers: []types.LoadBalancer{}, RunningCount: 2,
	}}})
	want := doc.MustParse(`{"services":[{"serviceName":"","createdAt":"2027-01-02T03:00:00.120Z","loadBalancers":[],
		"desiredCount":0,"runningCount":2,"pendingCount":0,"enableECSManagedTags":false,"enableExecuteCommand":false}]}`)
	if diff := cmp.Diff(want.Raw(), got.Raw()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	unknown := types.ServiceConnectConfiguration{
		ContainerConfigurations: []types.ServiceConnectContainerConfiguration{&types.UnknownUnionMember{Tag: "new"}},
	}
	if got := Document(unknown).Get("containerConfigurations"); got.Len() != 0 {
		t.Errorf("an unknown variant became %s", got)
	}
	if Document((*types.Service)(nil)).Exists() || Document(nil).Exists() {
		t.Error("nil is not absent")
	}
}

func TestKeepDropsOutputMembersAtEveryDepth(t *testing.T) {
	got := Keep("RegisterTaskDefinition", doc.MustParse(
		`{"family":"web","revision":3,"containerDefinitions":[{"name":"app","new":1,"dockerLabels":{"any":"key"}}]}`))
	want := `{"containerDefinitions":[{"dockerLabels":{"any":"key"},"name":"app"}],"family":"web"}`
	if got.String() != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHasPath(t *testing.T) {
	for path, want := range map[string]bool{
		"family":                 true,
		"containerDefinitions[]": true,
		"containerDefinitions[].environment[].value": true,
		"containerDefinitions[].dockerLabels.team":   true,
		"containerDefinitions.name":                  false,
		"family[]":                                   false,
		"family.name":                                false,
		"revision":                                   false,
		"":                                           false,
	} {
		if got := HasPath("RegisterTaskDefinition", path); got != want {
			t.Errorf("HasPath(%q) = %t, want %t", path, got, want)
		}
	}
}

func TestShapesKnowEnumsAndRequiredMembers(t *testing.T) {
	request := Request("RegisterTaskDefinition")
	if diff := cmp.Diff([]string{"containerDefinitions", "family"}, request.Required); diff != "" {
		t.Errorf("required (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"tcp", "udp"}, request.At("containerDefinitions[].portMappings[].protocol").Enum); diff != "" {
		t.Errorf("enum (-want +got):\n%s", diff)
	}
}
