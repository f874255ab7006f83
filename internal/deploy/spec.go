package deploy

import "github.com/pinionhq/pinion/internal/doc"

// Spec is a stack's desired state. Its documents are AWS's own requests in
// camelCase, holding what the user wrote, with scalars in the schema's types.
// Its JSON form is stored in Postgres.
type Spec struct {
	CapacityProviders []doc.Value   `json:"capacityProviders,omitempty"`
	Clusters          []doc.Value   `json:"clusters,omitempty"`
	TaskDefinitions   []doc.Value   `json:"taskDefinitions,omitempty"`
	Services          []ServiceSpec `json:"services,omitempty"`
}

// Addresses lists all that the spec declares.
func (s Spec) Addresses() []Address {
	var addresses []Address
	for _, provider := range s.CapacityProviders {
		addresses = append(addresses, KindCapacityProvider.At(provider.Get("name").Text()))
	}
	for _, cluster := range s.Clusters {
		addresses = append(addresses, KindCluster.At(cluster.Get("clusterName").Text()))
	}
	for _, definition := range s.TaskDefinitions {
		addresses = append(addresses, FamilyAddress(definition))
	}
	for _, service := range s.Services {
		addresses = append(addresses, service.Address())
		if service.AutoScaling.Exists() {
			addresses = append(addresses, service.Address().As(KindAutoScaling))
		}
	}
	return addresses
}

// FamilyAddress is the address of a task definition's family.
func FamilyAddress(definition doc.Value) Address {
	return KindTaskDefinition.At(definition.Get("family").Text())
}

// ServiceSpec is one entry of a spec's services.
type ServiceSpec struct {
	// Request is the CreateService request. It always has a cluster, as a name or an ARN.
	Request doc.Value `json:"request"`
	// AutoScaling holds RegisterScalableTarget's members, policies and scheduledActions.
	AutoScaling doc.Value      `json:"autoScaling,omitzero"`
	Options     ServiceOptions `json:"options,omitzero"`
}

// Address is the service's address.
func (s ServiceSpec) Address() Address {
	return KindService.At(NameOf(s.Request.Get("cluster").Text()), s.Request.Get("serviceName").Text())
}

// Manage says how much of a service is Pinion's.
type Manage string

// An empty Manage means ManageService.
const (
	ManageService        Manage = "service"
	ManageTaskDefinition Manage = "taskDefinition"
)

// ServiceOptions is a service's `pinion` block.
type ServiceOptions struct {
	// DependsOn holds service addresses; the spec reader resolves names to them.
	DependsOn []Address `json:"dependsOn,omitempty"`
	Manage    Manage    `json:"manage,omitempty"`
	// Ignore holds dotted paths of CreateService members that are left to others.
	Ignore        []string    `json:"ignore,omitempty"`
	BeforeRollout *OneOffTask `json:"beforeRollout,omitempty"`
}

// OneOffTask is a command run in one container of a new revision before it rolls out.
type OneOffTask struct {
	Container string   `json:"container"`
	Command   []string `json:"command,omitempty"`
}
