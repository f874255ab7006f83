package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pinionhq/pinion/internal/check"
	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/doc"
)

// release gathers what is to be done to one service, whatever the kind of run.
type release struct {
	address deploy.Address
	live    deploy.Resource
	running deploy.Revision
	options deploy.ServiceOptions
	goal    goal
	ledger  deploy.Ledger
	after   []int
	// impossible is set once a problem has ruled the release out.
	impossible bool

	// action is empty for an update.
	action deploy.Action
	fields []deploy.Field
	// wanted is the whole configuration that the service will have.
	wanted doc.Value
	// settings are the UpdateService members that change, and formerSettings those that change them back.
	settings, formerSettings doc.Value
	effect                   effect
	writes                   []deploy.Write
	call                     deploy.Call
	traces                   []deploy.Trace
}

func (r *release) creates() bool { return r.call.Operation == "CreateService" }

func (r *release) rolls() bool { return r.creates() || r.effect >= roll }

// planSelection plans a run that moves only the revisions of the services that it names.
func (p *planner) planSelection() {
	selections := map[deploy.Address]deploy.Selection{}
	for _, selection := range p.request.Services {
		selections[selection.Address] = selection
	}
	dependsOn := func(address deploy.Address) []deploy.Address {
		if !p.request.Gated() { // A rollback cannot wait, and staging need not.
			return nil
		}
		return p.stored.Records[address].Options.DependsOn
	}
	p.inDependencyOrder(p.request.Addresses(), dependsOn, func(address deploy.Address, after []int) {
		p.planSelected(selections[address], after)
	})
}

func (p *planner) planSelected(selection deploy.Selection, after []int) {
	address := selection.Address
	record := p.stored.Records[address]
	if _, pinned := p.stored.Current[address]; !pinned {
		p.problem(deploy.CodeServiceNotFound, address, "it is no longer in this stack")
		return
	}
	r := &release{address: address, options: record.Options, after: after, ledger: deploy.Ledger{Before: record, After: record}}
	if !p.request.Stage || selection.FromLive {
		var read bool
		if r.live, read = p.service(address); !read {
			return
		}
		if r.running, read = p.running(address, r.live); !read {
			return
		}
		if p.keepConfiguration(r); r.impossible {
			return
		}
	}
	var resolved bool
	if r.goal, resolved = p.resolveSelection(selection, r.running); !resolved {
		return
	}

	switch {
	case p.request.Stage:
		p.addStaging(r)
		return
	case p.request.Kind == deploy.RunRestart:
		r.effect = force
	default:
		r.ledger.After.Unsettled = nil
	}
	if protocols := connectProtocolChanges(r); len(protocols) > 0 {
		p.problem(deploy.CodeReplacementRequired, address,
			"under Service Connect, %s can change only by re-creating the service; edit the spec and apply", protocols[0].Path)
	}
	p.addRelease(r)
}

func (p *planner) addStaging(r *release) {
	register := p.register(r.goal.Revision)
	p.addStep(deploy.Step{
		Address: r.address, Summary: "stage", After: []int{register},
		Release: &deploy.Release{
			Target: deploy.Revision{Definition: r.goal.Definition}, RegisteredBy: &register, Pin: r.goal.move,
			Found: deploy.Sighting{RevisionARN: p.stored.Current[r.address].RevisionARN},
		},
	})
}

// addRelease adds the revision to what is to change, and turns the whole into a change and a step.
func (p *planner) addRelease(r *release) {
	if r.impossible {
		return
	}
	moves := r.live.Exists() && !definitionRules.same(r.running.Definition, r.goal.Definition)
	primary := r.live.Service.Primary()
	switch {
	case moves:
		r.effect = max(r.effect, roll)
		p.checked(r.address, check.Fit(r.wanted, r.goal.Definition))
	case r.live.Exists():
		r.goal.ARN = r.running.ARN
		if primary.State == deploy.RolloutFailed && !r.rolls() {
			r.effect = force
			r.fields = append(r.fields, deploy.Field{
				Path: "rolloutState", Before: doc.Of(primary.State), After: doc.Of(deploy.RolloutCompleted),
				Cause: deploy.CausePin, Effect: deploy.EffectRoll,
			})
		}
	}
	if moves || !r.live.Exists() {
		r.fields = append(p.revisionFields(r), r.fields...)
	}
	p.needOurController(r)

	changes := r.action != "" || len(r.fields) > 0 || r.rolls()
	if changes {
		p.addChange(deploy.Change{Address: r.address, Action: cmp.Or(r.action, deploy.ActionUpdate), ReplacesTasks: r.rolls() && r.live.Exists(), Fields: r.fields})
		p.reliance[string(r.address)] = []any{p.stored.Current[r.address].ID, ContentKey(r.goal.Definition)}
	}
	finished := primary.ID == "" || isComplete(r.live.Service, primary)
	if !changes && finished && p.leavesPins(r) && r.ledger.Before.Equal(r.ledger.After) {
		name := deploy.NameOf(r.running.ARN)
		p.plan.Unchanged = append(p.plan.Unchanged, deploy.ServiceResult{
			Address: r.address, Outcome: deploy.OutcomeUnchanged, From: name, To: name, Images: deploy.ImagesOf(r.running.Definition),
		})
		return
	}
	p.stepOf[r.address] = p.addStep(p.releaseStep(r, moves, finished))
}

func (p *planner) leavesPins(r *release) bool {
	move := r.goal.move
	return !move.Displaces && (move.Action == deploy.PinKeep || move.Action == deploy.PinRestore) && move.ID == p.stored.Current[r.address].ID
}

func (p *planner) releaseStep(r *release, moves, finished bool) deploy.Step {
	release := &deploy.Release{
		Target: r.goal.Revision, Pin: r.goal.move, Call: r.call,
		Rolls: r.rolls(), Watch: r.rolls() || !finished, BakeMinutes: bakeMinutes(r.wanted), Found: r.live.Service.Sighting(),
	}
	if !r.creates() && (r.rolls() || !r.settings.IsEmpty()) {
		release.Call = call("UpdateService", updateInput(r.address, r.settings, r.effect == force))
	}
	// A forced deployment may stay on a deregistered revision, but naming one is refused.
	if r.rolls() && p.request.Kind != deploy.RunRestart {
		register := p.register(r.goal.Revision)
		release.RegisteredBy, r.after = &register, append(r.after, register)
	}
	if task := r.options.BeforeRollout; task != nil && r.goal.move.OnTrial() && (moves || r.creates()) {
		release.Task = p.taskLaunch(r, *task)
	}
	if r.rolls() && !r.creates() && !p.request.Urgent() && (moves || !r.formerSettings.IsEmpty()) {
		release.Undo = p.undo(r)
	}
	if r.rolls() && !isDaemon(r.wanted) && r.wanted.Get("desiredCount").Int() == 0 {
		p.warn(deploy.CodeNoTasks, r.address, "it runs no tasks, so a completed rollout does not show that the revision works")
	}
	return deploy.Step{
		Address: r.address, Summary: summary(r, release), After: r.after,
		Writes: r.writes, Release: release, Ledger: &r.ledger, Traces: r.traces,
	}
}

func summary(r *release, release *deploy.Release) string {
	switch {
	case r.action != "":
		return string(r.action)
	case release.Rolls:
		return "roll out"
	case release.Call.Operation != "" || len(r.writes) > 0:
		return "update"
	case release.Watch:
		return "wait for the rollout under way"
	}
	return "record"
}

func updateInput(address deploy.Address, settings doc.Value, forced bool) doc.Value {
	input := naming(address, settings)
	if forced {
		input = input.With("forceNewDeployment", true)
	}
	return input
}

// undo goes back to what was running, unless that was itself a failed release of ours.
func (p *planner) undo(r *release) *deploy.Undo {
	target := r.running
	if slices.Contains(r.ledger.Before.Unsettled, target.ARN) {
		target = p.stored.Current[r.address].Revision()
	}
	if !target.Definition.Exists() {
		return nil
	}
	return &deploy.Undo{Target: target, Input: updateInput(r.address, r.formerSettings, r.effect == force)}
}

// revisionFields show how the revision changes, and whose change each field undoes.
func (p *planner) revisionFields(r *release) []deploy.Field {
	current := p.stored.Current[r.address]
	from := r.running.Definition
	if !r.live.Exists() {
		from = r.ledger.After.Basis
	}
	diffs := definitionRules.diff(from, r.goal.Definition).because(r.goal.cause)
	if !r.live.Exists() {
		diffs = diffs.because(deploy.CausePin)
	} else if !r.goal.fromLive {
		diffs.blame(revisionDrift(current, r.ledger.Before, r.running))
	}

	head := deploy.Field{Path: "taskDefinition", After: r.goal.Definition.Get("family"), Cause: r.goal.cause, Effect: deploy.EffectRoll}
	if r.goal.ARN != "" {
		head.After = doc.Of(deploy.NameOf(r.goal.ARN))
	} else {
		head.After = doc.Of(head.After.Text() + ":(next)")
	}
	if r.live.Exists() {
		head.Before = doc.Of(deploy.NameOf(r.running.ARN))
	}
	fields := append([]deploy.Field{head}, diffs.fields("taskDefinition")...)
	for i, field := range fields {
		if field.Cause == deploy.CauseDrift {
			fields[0].Cause = deploy.CauseDrift
		}
		if slices.ContainsFunc(r.goal.overtaken, func(container string) bool {
			return field.Path == "taskDefinition.containerDefinitions["+container+"].image"
		}) {
			fields[i].Overwrites = true
		}
	}
	return fields
}

// revisionDrift is how a revision that someone else put a service on differs from its pin.
func revisionDrift(current deploy.Pin, record deploy.Record, running deploy.Revision) differences {
	if current.ID == 0 || slices.Contains(record.Unsettled, running.ARN) {
		return nil
	}
	return definitionRules.diff(running.Definition, current.Definition)
}

func (p *planner) needOurController(r *release) {
	if controller := r.wanted.Get("deploymentController.type").Or("ECS").Text(); controller != "ECS" && r.rolls() {
		p.problem(deploy.CodeUnsupportedController, r.address,
			"this change needs a rollout, which the %s controller leaves to another tool. "+
				"Make it there, or set deploymentController.type to ECS, which has blue/green, linear and canary strategies", controller)
	}
}

func (p *planner) taskLaunch(r *release, task deploy.OneOffTask) *deploy.TaskLaunch {
	p.hasContainers(r.address, r.goal.Definition, deploy.Images{task.Container: ""})
	input := r.wanted.Pick("launchType", "capacityProviderStrategy", "platformVersion", "networkConfiguration", "volumeConfigurations", "enableECSManagedTags")
	// distinctInstance would keep the task off every instance that runs the service.
	input = input.With("placementConstraints", r.wanted.Get("placementConstraints").Map(func(constraint doc.Value) doc.Value {
		if constraint.Get("type").Text() != "memberOf" {
			return doc.Value{}
		}
		return constraint
	}))
	if input.Get("capacityProviderStrategy").IsEmpty() {
		input = input.Without("capacityProviderStrategy")
	} else {
		input = input.Without("launchType")
	}
	// A service that has left Fargate may still show a platform version.
	if capacity := append(providersOf(input.Get("capacityProviderStrategy")), input.Get("launchType").Text()); !strings.HasPrefix(capacity[0], "FARGATE") {
		input = input.Without("platformVersion")
	}
	if len(task.Command) > 0 {
		input = input.With("overrides.containerOverrides", []any{doc.Object{"name": task.Container, "command": task.Command}})
	}
	// A later run finds the task by this, which ECS holds to 128 characters.
	startedBy := fmt.Sprintf("%.128s", "pinion/"+r.address.Name())
	return &deploy.TaskLaunch{Container: task.Container, Input: input.With("cluster", r.address.Cluster()).With("startedBy", startedBy)}
}

// connectProtocolChanges lists the Service Connect ports whose protocol the goal changes, which ECS refuses.
func connectProtocolChanges(r *release) []deploy.Field {
	var fields []deploy.Field
	const connect = "serviceConnectConfiguration"
	if !r.live.Doc.Get(connect+".enabled").Bool() || !r.wanted.Get(connect+".enabled").Bool() {
		return nil
	}
	for _, service := range r.live.Doc.Get(connect + ".services").Items() {
		name := service.Get("portName").Text()
		before, after := portProtocol(r.running.Definition, name), portProtocol(r.goal.Definition, name)
		if before != "" && after != "" && before != after && r.wanted.Get(connect+".services").Find("portName", name).Exists() {
			fields = append(fields, deploy.Field{
				Path: "taskDefinition.portMappings[" + name + "].protocol", Before: doc.Of(before), After: doc.Of(after),
				Cause: r.goal.cause, Effect: deploy.EffectReplace,
			})
		}
	}
	return fields
}

func portProtocol(definition doc.Value, name string) string {
	for _, container := range definition.Get("containerDefinitions").Items() {
		if port := container.Get("portMappings").Find("name", name); port.Exists() {
			return strings.TrimSpace(port.Get("protocol").Or("tcp").Text() + " " + port.Get("appProtocol").Text())
		}
	}
	return ""
}

// bakeMinutes is how long ECS holds a rollout back on purpose.
func bakeMinutes(service doc.Value) int {
	c := service.Get("deploymentConfiguration")
	minutes := c.Get("bakeTimeInMinutes").Int()
	switch c.Get("strategy").Text() {
	case "LINEAR":
		steps := math.Ceil(100 / max(1, c.Get("linearConfiguration.stepPercent").Or(defaultLinearPercent).Float()))
		minutes += int(steps) * c.Get("linearConfiguration.stepBakeTimeInMinutes").Or(defaultLinearMinutes).Int()
	case "CANARY":
		minutes += c.Get("canaryConfiguration.canaryBakeTimeInMinutes").Or(defaultCanaryMinutes).Int()
	}
	return minutes
}
