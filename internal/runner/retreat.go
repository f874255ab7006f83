package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/plan"
)

// explain says how the release's rollout ended short of completing, and keeps the evidence,
// which ECS soon drops. If ECS is rolling back, that becomes the rollout to watch.
func (s *step) explain(verdict plan.Verdict, live deploy.Resource) *deploy.Error {
	p, service := &s.Progress, live.Service
	var reason string
	switch verdict {
	case plan.Absent:
		return deploy.Errorf(deploy.CodeServiceNotFound, "the service is gone; an apply restores it")
	case plan.Displaced:
		var byECS bool
		history, _ := s.history() // A verdict that is late helps nobody.
		if byECS, reason = plan.RolledBack(p.Forward, service, history); !byECS {
			return deploy.Errorf(deploy.CodeSuperseded, "someone else started a deployment of %s", deploy.NameOf(service.RevisionARN))
		}
		primary := service.Primary()
		p.Back = deploy.Rollout{RevisionARN: primary.RevisionARN, StartedAt: time.Now(), Known: true, DeploymentID: primary.ID, CreatedAt: service.AsOf}
	}

	diagnosis := s.diagnose(p.Forward, service, s.Release.Target)
	if p.Result.Evidence, p.Result.LogStream = diagnosis.Evidence, diagnosis.LogStream; reason != "" {
		p.Result.Evidence = append(p.Result.Evidence, reason)
	}
	if verdict == plan.Failed || verdict == plan.Displaced {
		return deploy.Errorf(deploy.CodeRolloutFailed, "%s", cmp.Or(diagnosis.Cause, reason, "ECS gave the deployment up"))
	}
	failure := deploy.Errorf(deploy.CodeRolloutTimedOut, "not complete after %s", s.timeout())
	if diagnosis.Cause != "" {
		failure.Message += ": " + diagnosis.Cause
	}
	return failure
}

func (s *step) diagnose(rollout deploy.Rollout, service deploy.ServiceState, revision deploy.Revision) plan.Diagnosis {
	stopped, err := s.aws.StoppedTasks(s.unpreempted, s.Address)
	diagnosis := plan.Diagnose(rollout, service, stopped, revision.Definition)
	if err != nil {
		diagnosis.Evidence = append(diagnosis.Evidence, "stopped tasks could not be read: "+err.Error())
	}
	return diagnosis
}

// recall reopens a release that succeeded, for a run that rolls all back.
func (s *step) recall() error {
	s.Status, s.Progress.Recalled, s.Progress.Result.Outcome = deploy.StepRunning, true, ""
	s.setFailure(deploy.Errorf(deploy.CodeCancelled, "undone with the rest of the run"))
	return s.save(s.keepLedger, s.failPin)
}

// retreat does what onFailure says about a rollout that was started and has failed or been stopped.
func (s *step) retreat() error {
	p := &s.Progress
	if !p.Back.Known && !p.InDoubt && s.unpreempted.Err() == nil {
		if completed, err := s.lastLook(); err != nil {
			return s.failToRetreat(err)
		} else if completed {
			return s.confirm()
		}
	}
	s.haltIfFailed()
	switch {
	case s.Release.Pin.Action == deploy.PinRestore && s.hasFailed() && s.mayUndo():
		// Whatever ECS returns to, it is the release that was to be got rid of.
		s.setFailure(deploy.Errorf(deploy.CodeRollbackFailed, "%s; mend that and roll back again, or roll back to an earlier pin", p.Error.Message))
		return s.fail(deploy.StepFailed, deploy.OutcomeFailed)
	case p.Back.Known:
		// ECS is rolling back, or our own rollback is being resumed.
	case p.Error.Code == deploy.CodeSuperseded:
		return s.fail(deploy.StepFailed, deploy.OutcomeSuperseded)
	case s.Release.Undo == nil, s.run.Request.OnFailure == deploy.OnFailureLeave, !s.mayUndo():
		return s.fail(deploy.StepFailed, deploy.OutcomeFailed)
	}
	if err := s.goBack(); err != nil {
		return s.failToRetreat(err)
	}
	return s.fail(deploy.StepFailed, deploy.OutcomeRolledBack)
}

// mayUndo reports whether the release ended in a way that leaves its own rollout standing.
func (s *step) mayUndo() bool {
	code := s.Progress.Error.Code
	return code == deploy.CodeRolloutFailed || code == deploy.CodeRolloutTimedOut || code == deploy.CodeCancelled
}

// lastLook keeps a rollback from undoing a release that has just completed, or someone else's.
func (s *step) lastLook() (completed bool, err error) {
	p := &s.Progress
	if !s.mayUndo() {
		return false, nil
	}
	live, err := s.read(s.unpreempted)
	if err != nil {
		return false, err
	}
	switch verdict := plan.Judge(p.Forward, live); verdict {
	case plan.Completed:
		if !p.Recalled {
			return true, nil
		}
	case plan.Displaced:
		s.setFailure(s.explain(verdict, live))
	}
	if !p.Back.Known {
		p.Back.Before = live.Service.Sighting()
		// The read may be from before the rollout, which must not then be taken for the rollback.
		p.Back.Before.Deployments = append(p.Back.Before.Deployments, p.Forward.DeploymentID)
		if p.Back.Before.AsOf.Before(p.Forward.CreatedAt) {
			p.Back.Before.AsOf = p.Forward.CreatedAt
		}
	}
	return false, nil
}

func (s *step) goBack() error {
	ctx, back := s.unpreempted, &s.Progress.Back
	if err := s.save(s.tell(deploy.EventRollout, "rolling back: "+s.Progress.Error.Message)); err != nil {
		return err
	}
	if undo := s.Release.Undo; !back.Known {
		if err := s.register(ctx, undo.Target, &back.RevisionARN); err != nil {
			return err
		}
		call := deploy.Call{Operation: "UpdateService", Input: undo.Input.With("taskDefinition", back.RevisionARN)}
		if err := s.roll(ctx, back, attempt{call: call}, plan.UndoTraces(s.Traces)); err != nil {
			return err
		}
	}

	verdict, live, err := s.follow(ctx, *back)
	if err != nil {
		return err
	}
	if verdict == plan.Completed {
		return s.save(s.trace(plan.RolloutTraces(live.Service, live.Service.AsOf)))
	}
	cause := s.diagnose(*back, live.Service, s.Release.Target).Cause
	if verdict == plan.Displaced {
		cause = cmp.Or(cause, "a deployment of "+deploy.NameOf(live.Service.RevisionARN)+" took its place")
	}
	if verdict == plan.InProgress && cause == "" {
		cause = fmt.Sprintf("it was still under way after %s, with no task failing, so the service may only be slow", s.timeout())
	}
	return deploy.Errorf(deploy.CodeRollbackFailed, "%s", cmp.Or(cause, "it did not complete"))
}

func (s *step) failToRetreat(err error) error {
	if s.unpreempted.Err() != nil {
		err = context.Cause(s.unpreempted)
	}
	failure, isVerdict := errors.AsType[*deploy.Error](err)
	if !isVerdict {
		return err
	}
	if failure.Code != deploy.CodeCancelled {
		s.setFailure(deploy.Errorf(deploy.CodeRollbackFailed, "%s; and the rollback failed: %s", s.Progress.Error.Message, failure.Message))
	}
	return s.fail(deploy.StepFailed, deploy.OutcomeFailed)
}
