package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/plan"
)

// release takes a service to its goal, or else back to where it was.
func (s *step) release() error {
	if s.Progress.Error != nil {
		return s.retreat()
	}
	err := s.advance()
	failure, isVerdict := errors.AsType[*deploy.Error](err)
	switch {
	case err == nil:
		return s.confirm()
	case isVerdict && s.Progress.Forward.Known:
		s.setFailure(failure)
		return s.retreat()
	case isVerdict && failure.Code == deploy.CodeSuperseded:
		s.setFailure(failure)
		return s.fail(deploy.StepFailed, deploy.OutcomeSuperseded)
	}
	return s.endWith(err)
}

func (s *step) openResult() {
	if s.Progress.Result.Address == "" {
		s.Progress.Result = openingResult(s.Step)
	}
}

func (s *step) advance() error {
	if s.Status == deploy.StepPending {
		if err := s.begin(); err != nil {
			return err
		}
	}
	if err := s.runTask(); err != nil {
		return err
	}
	ctx, err := s.writeContext()
	if err != nil {
		return err
	}
	if err := s.makeWrites(ctx); err != nil {
		return err
	}
	if !s.Progress.Forward.Known {
		if err := s.startRollout(ctx); err != nil {
			return err
		}
	}
	if s.Progress.Forward.DeploymentID == "" && !s.Release.Watch {
		return nil
	}
	verdict, live, err := s.follow(s.uncancelled, s.Progress.Forward)
	if err != nil || verdict == plan.Completed {
		return err
	}
	return s.explain(verdict, live)
}

func (s *step) begin() error {
	p := &s.Progress
	s.openResult()
	p.RevisionARN = s.Release.Target.ARN
	if by := s.Release.RegisteredBy; by != nil {
		p.RevisionARN = s.steps[*by].Progress.RevisionARN
	}
	s.Status, p.Result.To = deploy.StepRunning, deploy.NameOf(p.RevisionARN)
	if s.Release.Rolls && s.Release.Call.Operation == "UpdateService" {
		return s.save(s.movePins, s.keepLedger) // The rollout announces itself.
	}
	return s.save(s.movePins, s.keepLedger, s.tell(deploy.EventStep, s.Summary+" "+p.Result.To))
}

// writeContext says what may stop the release's writes. Nothing does once a replacement has begun,
// since that would leave the service deleted.
func (s *step) writeContext() (context.Context, error) {
	replaces := slices.ContainsFunc(s.Writes, func(write deploy.Write) bool { return write.Call.Operation == "DeleteService" })
	switch {
	case replaces && s.hasWritten():
		return s.leased, nil
	case replaces:
		return s.leased, context.Cause(s.unhalted)
	case s.Release.Rolls:
		return s.unhalted, nil
	}
	return s.uncancelled, nil
}

// startRollout makes the release's one call, and names the deployment that it answers for, if there is one.
func (s *step) startRollout(ctx context.Context) error {
	release, forward := s.Release, &s.Progress.Forward
	if !s.Progress.InDoubt {
		*forward = deploy.Rollout{RevisionARN: s.Progress.RevisionARN, Before: release.Found}
	}
	call := release.Call
	if release.RegisteredBy != nil && release.Rolls {
		call.Input = call.Input.With("taskDefinition", forward.RevisionARN)
	}
	if call.Operation == "CreateService" {
		call.Input = call.Input.With("clientToken", s.token(call.Operation))
	}
	if release.Rolls {
		return s.roll(ctx, forward, attempt{call: call, recheck: func() error { return s.lookAgain(ctx) }}, s.Traces)
	}

	if call.Operation != "" {
		answer, err := s.once(ctx, attempt{call: call})
		if err != nil {
			return err
		}
		// ECS has the last word on what starts a deployment.
		if service := answer.Service.Service; service.Primary().ID != "" && !slices.Contains(forward.Before.Deployments, service.Primary().ID) {
			forward.DeploymentID, forward.CreatedAt = service.Primary().ID, service.Primary().CreatedAt
		}
	}
	if release.Watch && forward.DeploymentID == "" {
		forward.DeploymentID, forward.CreatedAt = forward.Before.Deployments[0], forward.Before.AsOf
	}
	forward.Known, forward.StartedAt = true, time.Now()
	return s.save(s.trace(s.Traces))
}

// lookAgain keeps a release from erasing what someone else has deployed since it was planned.
func (s *step) lookAgain(ctx context.Context) error {
	forward := &s.Progress.Forward
	if s.Release.Call.Operation != "UpdateService" {
		return nil
	}
	live, err := s.read(ctx)
	switch service := live.Service; {
	case err != nil:
		return err
	case plan.Overtaken(s.Release.Found, service, forward.RevisionARN):
		return deploy.Errorf(deploy.CodeSuperseded, "someone else put it on %s while this run waited, so it was left there", deploy.NameOf(service.RevisionARN))
	case service.AsOf.After(forward.Before.AsOf):
		forward.Before = service.Sighting()
	}
	return nil
}

// confirm ends a release that has succeeded.
func (s *step) confirm() error {
	release, result := s.Release, &s.Progress.Result
	s.Status, s.Progress.Error = deploy.StepSucceeded, nil
	result.Code, result.Reason, result.Evidence, result.LogStream = "", "", nil, ""
	switch {
	case release.Pin.Action == deploy.PinStage:
		result.Outcome = deploy.OutcomeStaged
	case s.hasWritten():
		result.Outcome = deploy.OutcomeDeployed
	default:
		result.Outcome = deploy.OutcomeUnchanged
	}
	return s.save(s.closeLedger, s.confirmPin, s.tellOutcome())
}

func (s *step) tellOutcome() change {
	result := s.Progress.Result
	message := strings.ReplaceAll(string(result.Outcome), "_", " ")
	if result.Reason != "" {
		return s.tell(deploy.EventOutcome, message+": "+result.Reason)
	}
	return s.tell(deploy.EventOutcome, message+" "+result.To)
}
