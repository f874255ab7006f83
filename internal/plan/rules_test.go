package plan

import (
	"maps"
	"slices"
	"testing"

	"github.com/pinionhq/pinion/internal/awsschema"
)

func TestEveryRuleIsForAFieldThatTheSDKHas(t *testing.T) {
	scaling := &awsschema.Shape{Kind: awsschema.Structure, Members: map[string]*awsschema.Shape{
		"policies":         {Kind: awsschema.List, Item: awsschema.Request("PutScalingPolicy")},
		"scheduledActions": {Kind: awsschema.List, Item: awsschema.Request("PutScheduledAction")},
	}}
	maps.Copy(scaling.Members, awsschema.Request("RegisterScalableTarget").Members)
	for _, kind := range []struct {
		shape *awsschema.Shape
		table table
	}{
		{awsschema.Request("CreateService"), replicaRules},
		{awsschema.Request("CreateService"), daemonRules},
		{awsschema.Request("RegisterTaskDefinition"), definitionRules},
		{awsschema.Request("CreateCluster"), clusterRules},
		{awsschema.Request("CreateCapacityProvider"), providerRules},
		{scaling, scalingRules},
	} {
		for _, r := range kind.table.rules {
			if r.Path != "" && kind.shape.At(r.Path) == nil {
				t.Errorf("%s has no %s", kind.shape.Name, r.Path)
			}
			if r.Key != "" && kind.shape.At(r.Path+"[]."+r.Key) == nil {
				t.Errorf("%s's %s has no key %s", kind.shape.Name, r.Path, r.Key)
			}
		}
	}
}

// This fails when an SDK upgrade brings a member, until a rule says what changing it takes.
func TestEveryServiceMemberIsClassified(t *testing.T) {
	for _, member := range awsschema.Members("CreateService") {
		onChange := replicaRules.byPath[member].OnChange
		switch updatable := awsschema.HasPath("UpdateService", member); {
		case slices.Contains(serviceIdentity, member), member == "tags":
		case onChange == inherit:
			t.Errorf("no rule says what a change of %s takes", member)
		case updatable == (onChange == replace):
			t.Errorf("whether UpdateService has %s (%t) does not agree with its rule", member, updatable)
		}
	}
}

func TestEveryClusterMemberHasACallThatChangesIt(t *testing.T) {
	for _, member := range awsschema.Members("CreateCluster") {
		if !slices.Contains([]string{"clusterName", "tags", providersMember, strategyMember}, member) && !awsschema.HasPath("UpdateCluster", member) {
			t.Errorf("UpdateCluster has no %s", member)
		}
	}
}
