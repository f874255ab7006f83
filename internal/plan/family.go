package plan

import (
	"slices"

	"github.com/pinionhq/pinion/internal/check"
	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/doc"
)

// register gives the step that finds or makes an ACTIVE revision with this content.
func (p *planner) register(revision deploy.Revision) int {
	key := ContentKey(revision.Definition)
	if step, planned := p.registrations[key]; planned {
		return step
	}
	family := deploy.FamilyAddress(revision.Definition)
	if revision.ARN == "" {
		p.checked(family, check.TaskDefinition(revision.Definition))
	}
	p.registrations[key] = p.addStep(deploy.Step{Address: family, Summary: "register", Register: &revision})
	return p.registrations[key]
}

// planFamilies follows the services, because a family that they use gets only the revisions that they need.
func (p *planner) planFamilies(spec deploy.Spec) {
	users := map[string][]deploy.Address{}
	for _, service := range spec.Services {
		if reference := service.Request.Get("taskDefinition").Text(); !deploy.IsRevision(reference) {
			users[deploy.NameOf(reference)] = append(users[deploy.NameOf(reference)], service.Address())
		}
	}
	revised := map[deploy.Address]bool{}
	for _, step := range p.plan.Steps {
		if step.Register != nil && step.Register.ARN == "" {
			revised[step.Address] = true
		}
	}
	changeOf := map[deploy.Address]int{}
	for i, change := range p.plan.Changes {
		changeOf[change.Address] = i
	}

	for _, definition := range spec.TaskDefinitions {
		address := deploy.FamilyAddress(definition)
		services := users[address.Name()]
		change := p.planFamily(definition, len(services) > 0, revised[address])
		if change.Action == "" {
			continue
		}
		p.addChange(change)
		for _, service := range services {
			if i, changed := changeOf[service]; changed && change.Action == deploy.ActionUpdate {
				p.plan.Changes[i].Fields = slices.DeleteFunc(p.plan.Changes[i].Fields, shownIn(change))
			}
		}
	}
}

// shownIn matches the fields of a service that repeat its family's.
func shownIn(family deploy.Change) func(deploy.Field) bool {
	return func(field deploy.Field) bool {
		return !field.Overwrites && slices.ContainsFunc(family.Fields, func(f deploy.Field) bool {
			return "taskDefinition."+f.Path == field.Path && f.Before.Equal(field.Before) && f.After.Equal(field.After)
		})
	}
}

func (p *planner) planFamily(definition doc.Value, used, revised bool) deploy.Change {
	address := deploy.FamilyAddress(definition)
	record := p.stored.Records[address]
	change := deploy.Change{Address: address}
	ledger := &deploy.Ledger{Before: record, After: deploy.Record{Sent: []doc.Value{definition}}}

	var found deploy.Revision
	if !used || !record.Owned() {
		reference := address.Name()
		if record.Revision != "" {
			reference = record.Revision
		}
		var read bool
		if found, read = p.revision(reference); !read {
			return change
		}
	}
	if found.ARN != "" && found.ARN == record.Revision {
		found.Definition = record.Applied() // Tags that others have added since are theirs.
	}
	current := found.Active && definitionRules.same(found.Definition, definition)
	switch {
	case !record.Owned() && found.Active && !p.stored.Registered[address]:
		change.Action, change.Fields = deploy.ActionAdopt, definitionRules.diff(found.Definition, definition).fields("")
	case !record.Owned(), !used && !found.Active:
		change.Action, change.Fields = deploy.ActionCreate, definitionRules.listing(definition)
	case !used && !current:
		change.Action, change.Fields = deploy.ActionUpdate, definitionRules.diff(found.Definition, definition).fields("")
	case revised && !definitionRules.same(record.Applied(), definition):
		change.Action, change.Fields = deploy.ActionUpdate, definitionRules.diff(record.Applied(), definition).fields("")
	}

	if current {
		// Whatever registers this content can take the revision that is there.
		if step, planned := p.registrations[ContentKey(definition)]; planned {
			p.plan.Steps[step].Register.ARN = found.ARN
		}
	}
	switch {
	case !used && !current:
		p.plan.Steps[p.register(deploy.Revision{Definition: definition})].Ledger = ledger
		return change
	case !used:
		ledger.After.Revision = found.ARN
	}
	if !ledger.Before.Equal(ledger.After) {
		p.addStep(deploy.Step{Address: address, Summary: "record", Ledger: ledger})
	}
	return change
}

// removeFamily deregisters the revisions that the stack was using last. Older ones are left, as they always are.
func (p *planner) removeFamily(address deploy.Address, staying map[deploy.Address]bool, after []int) {
	revisions, needed := []string{p.stored.Records[address].Revision}, false
	for service, pin := range p.stored.Current {
		if deploy.FamilyAddress(pin.Definition) != address {
			continue
		}
		revisions = append(revisions, pin.RevisionARN)
		needed = needed || !staying[service] && p.stored.Records[service].Options.Manage == deploy.ManageTaskDefinition
	}
	needed = needed || slices.ContainsFunc(p.stored.Spec.Spec.Services, func(service deploy.ServiceSpec) bool {
		return deploy.FamilyOf(service.Request.Get("taskDefinition").Text()) == address.Name()
	})

	var writes []deploy.Write
	for _, arn := range unique(revisions) {
		if arn != "" && !needed {
			writes = append(writes, deploy.Write{Call: call("DeregisterTaskDefinition", doc.Object{"taskDefinition": arn})})
		}
	}
	p.remove(deploy.Step{Address: address, Cleanup: true, After: after, Writes: writes})
}

// WithoutEmptyTags drops an empty list of tags, which ECS refuses.
func WithoutEmptyTags(request doc.Value) doc.Value {
	if request.Get("tags").IsEmpty() {
		return request.Without("tags")
	}
	return request
}
