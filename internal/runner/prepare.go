package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pinionhq/pinion/internal/awsecs"
	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/plan"
	"github.com/pinionhq/pinion/internal/postgres"
	"github.com/pinionhq/pinion/internal/survey"
)

// errAWSAway keeps a run that is under way from failing only because it could not be resumed just now.
var errAWSAway = errors.New("AWS is out of reach")

// prepare loads the run's steps, and first makes them if it has none.
func (e *execution) prepare() error {
	stack, err := e.Store.Stack(e.leased, e.run.Stack)
	if err != nil {
		return err
	}
	if e.lease.Planned {
		e.look, err = outlast(e.uncancelled, e, func() (*survey.Survey, error) { return e.Begin(e.leased, stack, e.caller(nil)) })
		if deploy.CodeOf(err) == deploy.CodeAWSUnavailable && e.uncancelled.Err() == nil {
			return fmt.Errorf("%w: %s", errAWSAway, err.Error())
		}
	} else if err = e.plan(stack); err != nil && e.uncancelled.Err() != nil {
		err = context.Cause(e.uncancelled)
	}
	if err != nil {
		return err
	}

	stored, err := e.Store.Steps(e.leased, e.run.ID)
	for _, one := range stored {
		s := &step{execution: e, StoredStep: one}
		s.aws = e.look.Client.For(e.caller(s.waiting))
		e.steps = append(e.steps, s)
	}
	return err
}

func (e *execution) caller(waiting func(string)) awsecs.Caller {
	return awsecs.Caller{Urgent: e.run.Request.Urgent(), Waiting: waiting}
}

// plan refuses all that can be known to fail, before the first write.
func (e *execution) plan(stack deploy.Stack) (err error) {
	ctx, request := e.uncancelled, e.run.Request
	if request.Gated() && stack.Freeze != nil {
		return stack.Freeze.Refusal()
	}
	var spec deploy.SpecVersion
	if request.WholeStack() {
		if spec, err = e.Store.Spec(ctx, stack.Name, request.SpecVersion); err != nil {
			return err
		}
	}
	if e.look, err = e.Begin(ctx, stack, e.caller(nil)); err != nil {
		return err
	}
	planned, err := e.look.Plan(ctx, request, spec)
	if err != nil {
		return err
	}
	specMoved := request.WholeStack() && stack.SpecVersion != request.SpecVersion
	if request.Fingerprint != "" && (specMoved || planned.Fingerprint != request.Fingerprint) {
		return deploy.Errorf(deploy.CodePlanStale, "the spec, a pin or AWS has changed since plan %s was made, so nothing was written; plan again", request.PlanID)
	}
	if refusal := planned.Refusal(request.Allow); refusal != nil {
		return refusal
	}
	return e.lease.Checkpoint(ctx, func(ctx context.Context, tx *postgres.Tx) error { return e.storePlan(ctx, tx, planned) })
}

func (e *execution) storePlan(ctx context.Context, tx *postgres.Tx, planned plan.Plan) error {
	var written []deploy.Address
	results := slices.Clone(planned.Unchanged)
	for _, step := range planned.Steps {
		if step.Ledger != nil && !step.Ledger.Before.Owned() {
			written = append(written, step.Address)
		}
		if step.Release != nil {
			results = append(results, openingResult(step))
		}
	}
	if err := tx.Reserve(ctx, e.look.Stack, written); err != nil {
		return err
	}
	if err := tx.SetResults(ctx, e.run.ID, results...); err != nil {
		return err
	}
	for _, warning := range planned.Warnings {
		event := deploy.Event{Type: deploy.EventStep, Address: warning.Address, Message: "warning: " + warning.Message}
		if err := tx.AddEvent(ctx, e.run.ID, event); err != nil {
			return err
		}
	}
	return tx.AddSteps(ctx, e.run.ID, planned.Steps)
}

func openingResult(step deploy.Step) deploy.ServiceResult {
	release := step.Release
	result := deploy.ServiceResult{Address: step.Address, From: deploy.NameOf(release.Found.RevisionARN), Images: release.Pin.Change}
	if result.Images == nil {
		result.Images = deploy.ImagesOf(release.Target.Definition)
	}
	return result
}
