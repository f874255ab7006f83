package runner

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/plan"
	"github.com/pinionhq/pinion/internal/postgres"
)

const defaultTimeout = 15 * time.Minute

// roll makes a call that starts a deployment, and stores which one it started.
func (s *step) roll(ctx context.Context, rollout *deploy.Rollout, a attempt, traces []deploy.Trace) error {
	var service deploy.ServiceState
	creates := a.call.Operation == "CreateService"
	a.repeatable, a.intend = creates, func() { rollout.StartedAt = time.Now() }
	a.carriedOut = func() (bool, error) {
		live, err := s.aws.Resource(s.leased, s.Address)
		if err != nil || !live.Exists() {
			return false, err
		}
		service = live.Service
		history, err := s.history()
		if *rollout = plan.Recover(*rollout, service, history); rollout.Known {
			return true, nil
		}
		return false, err // Only the history shows a rollout that ECS has undone already.
	}
	answer, err := s.once(ctx, a)
	if err != nil {
		return err
	}
	if answer != nil {
		service = answer.Service.Service
		rollout.Known, rollout.CreatedAt = true, service.Primary().CreatedAt
		// A repeated CreateService answers with the service as it is now, which may have moved on.
		if !creates || service.RevisionARN == rollout.RevisionARN {
			rollout.DeploymentID, rollout.RevisionARN = service.Primary().ID, service.RevisionARN
		}
	}
	return s.save(s.keepLedger, s.trace(traces), s.trace(plan.RolloutTraces(service, rollout.CreatedAt)),
		s.tellCounts(service, "rolling out "+deploy.NameOf(rollout.RevisionARN)))
}

// history is empty where ECS keeps none, or will not show it. Verdicts then go by the deployments alone.
// The only error is an outage.
func (s *step) history() ([]deploy.PastDeployment, error) {
	history, err := s.aws.History(s.leased, s.Address)
	if err != nil && !isOutage(err) {
		s.log.Warn("could not read deployment history", "service", s.Address, "code", deploy.CodeOf(err))
		return nil, nil
	}
	return history, err
}

func (s *step) read(ctx context.Context) (deploy.Resource, error) {
	return outlast(ctx, s.execution, func() (deploy.Resource, error) { return s.aws.Resource(ctx, s.Address) })
}

func (s *step) timeout() time.Duration {
	return cmp.Or(time.Duration(s.run.Request.TimeoutSeconds)*time.Second, defaultTimeout)
}

// follow watches a rollout until it has a verdict. InProgress and Lagging then mean that its time ran out.
func (s *step) follow(ctx context.Context, rollout deploy.Rollout) (plan.Verdict, deploy.Resource, error) {
	deadline := rollout.StartedAt.Add(s.timeout() + time.Duration(s.Release.BakeMinutes)*time.Minute)
	// A new service may take longer to show than an update does.
	mayYetAppear := s.Release.Call.Operation == "CreateService"
	var counts deploy.Counts
	for last, since := plan.Lagging, time.Now(); ; {
		asked := time.Now()
		live, err := s.aws.Poll(ctx, s.Address)
		overdue := asked.After(deadline)
		if err != nil {
			// Only a read that shows the rollout unfinished can time it out.
			if ctx.Err() != nil || overdue && deploy.CodeOf(err) != deploy.CodeAWSUnavailable {
				return last, live, cmp.Or(context.Cause(ctx), err)
			}
			s.waiting("cannot read the service: " + string(deploy.CodeOf(err)))
			continue
		}

		verdict := plan.Judge(rollout, live)
		if verdict != last {
			last, since = verdict, asked
		}
		outlastsLag := asked.Sub(since) > s.LagWindow
		mayYetAppear = mayYetAppear && verdict <= plan.Absent
		var final bool
		switch verdict {
		case plan.Completed, plan.Displaced:
			final = true
		case plan.Failed:
			final = outlastsLag || !plan.WillRollBack(live)
		case plan.Absent:
			final = outlastsLag && (overdue || !mayYetAppear)
		case plan.Lagging:
			final = outlastsLag && overdue
		case plan.InProgress:
			final = overdue
		}
		if final {
			return verdict, live, nil
		}
		if now := live.Service.Primary().Counts; verdict == plan.InProgress && now != counts {
			counts = now
			message := fmt.Sprintf("%s: %d of %d running", deploy.NameOf(rollout.RevisionARN), now.Running, now.Desired)
			if err := s.save(s.tellCounts(live.Service, message)); err != nil {
				return verdict, live, err
			}
		}
	}
}

func (s *step) tellCounts(service deploy.ServiceState, message string) change {
	return func(ctx context.Context, tx *postgres.Tx) error {
		if err := tx.NoteRollout(ctx, s.run.Stack, s.Address, service); err != nil {
			return err
		}
		return tx.AddEvent(ctx, s.run.ID, deploy.Event{
			Type: deploy.EventRollout, Address: s.Address, Message: message, Counts: new(service.Primary().Counts),
		})
	}
}
