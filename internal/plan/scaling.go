package plan

import (
	"slices"

	"github.com/pinionhq/pinion/internal/check"
	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/doc"
)

// scalingList is one of the two lists that hang from a scalable target.
type scalingList struct {
	member, key, put, remove string
	// mustRemove reports whether a put cannot turn one item into the other.
	mustRemove func(before, after doc.Value) bool
}

var scalingLists = []scalingList{
	{"policies", "policyName", "PutScalingPolicy", "DeleteScalingPolicy", func(before, after doc.Value) bool {
		return !before.Get("policyType").Equal(after.Get("policyType").Or("StepScaling"))
	}},
	// A put keeps the members of a schedule that it leaves out.
	{"scheduledActions", "scheduledActionName", "PutScheduledAction", "DeleteScheduledAction", func(before, after doc.Value) bool {
		return slices.ContainsFunc(table{}.diff(before, after), func(d difference) bool { return !d.after.Exists() })
	}},
}

// readScaling asks for a service's autoscaling in the same round as the service.
func (p *planner) readScaling(service deploy.ServiceSpec) bool {
	address := service.Address().As(deploy.KindAutoScaling)
	if !service.AutoScaling.Exists() && !p.stored.Records[address].Owned() {
		return true
	}
	_, read := p.resource(address)
	return read
}

func (p *planner) planScaling(service deploy.ServiceSpec, serviceIsNew bool) {
	address, desired := service.Address().As(deploy.KindAutoScaling), service.AutoScaling
	live, _ := p.resource(address)
	change := deploy.Change{Address: address}
	step := deploy.Step{After: p.stepsOf(service.Address())}

	c := scalingRules.compare(desired, p.stored.Records[address].Sent, live.Doc, nil)
	if serviceIsNew || !live.Exists() {
		// Whatever is there belongs to a service that is gone or going, and goes with it.
		if lost := scalingRules.diff(desired.Pick("policies", "scheduledActions"), c.wanted.Pick("policies", "scheduledActions")); len(lost) > 0 {
			p.warn(deploy.CodeAutoScalingLost, address, "AWS deletes these with the service, and their owner must restore them: %s", lost.paths())
		}
		c = comparison{wanted: desired, diffs: scalingRules.diff(doc.Value{}, desired)}
		change.Action, change.Fields = deploy.ActionCreate, scalingRules.listing(desired)
		step.Traces = append(creationTraces(deploy.Resource{}), c.diffs.traces()...)
	} else {
		change.Fields, step.Traces = c.diffs.fields(""), c.diffs.traces()
	}
	if len(c.diffs) > 0 {
		p.checked(address, check.AutoScaling(desired, service.Request))
		step.Writes = scalingWrites(address, c)
	}
	p.upsert(change, desired, step)
}

func scalingWrites(address deploy.Address, c comparison) []deploy.Write {
	var target, removals, puts []deploy.Write
	if len(c.diffs.members("policies", "scheduledActions")) > 0 {
		input := scalingRules.explicit(c.wanted, c.live).Pick("minCapacity", "maxCapacity", "suspendedState")
		target = append(target, scalingWrite("RegisterScalableTarget", address, input))
	}
	for _, list := range scalingLists {
		changed := func(item doc.Value) bool {
			return len(c.diffs.under(list.member+"["+item.Member(list.key).Text()+"]")) > 0
		}
		for _, before := range c.live.Get(list.member).Items() {
			after := c.wanted.Get(list.member).Find(list.key, before.Member(list.key).Text())
			if changed(before) && (!after.Exists() || list.mustRemove(before, after)) {
				removals = append(removals, scalingWrite(list.remove, address, before.Pick(list.key)))
			}
		}
		for _, item := range c.wanted.Get(list.member).Items() {
			if changed(item) {
				puts = append(puts, scalingWrite(list.put, address, item))
			}
		}
	}
	// A metric may have one target-tracking policy, so a renamed one must go before it comes.
	return slices.Concat(target, removals, puts)
}

func scalingWrite(operation string, service deploy.Address, input doc.Value) deploy.Write {
	return deploy.Write{Call: call(operation, input.
		With("serviceNamespace", "ecs").
		With("scalableDimension", "ecs:service:DesiredCount").
		With("resourceId", string(service.As(deploy.KindService))))}
}

func deregisterTarget(service deploy.Address) deploy.Write {
	return scalingWrite("DeregisterScalableTarget", service, doc.Value{})
}

// removeScaling gives the step that removes a service's autoscaling, if the stack owns any.
func (p *planner) removeScaling(service deploy.Address, withService bool) []int {
	address := service.As(deploy.KindAutoScaling)
	if !p.stored.Records[address].Owned() {
		return nil
	}
	step := deploy.Step{Address: address, Cleanup: withService}
	if live, _ := p.resource(address); live.Exists() {
		step.Writes = []deploy.Write{deregisterTarget(service)}
	}
	return []int{p.remove(step)}
}
