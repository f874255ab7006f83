package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/pinionhq/pinion/internal/awsecs"
	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/postgres"
)

// step is a stored step being carried out. Only its own goroutine touches it until it has ended.
type step struct {
	*execution
	deploy.StoredStep
	aws *awsecs.Client
	// lastWait keeps one wait from filling the log.
	lastWait string
}

// change is part of a checkpoint.
type change = func(context.Context, *postgres.Tx) error

// execute brings the step to an end, which may be failure. An error means that it could not.
func (s *step) execute() error {
	if s.Status == deploy.StepPending {
		if obstacle := s.obstacle(); obstacle != nil {
			return s.endWith(obstacle)
		}
	}
	if s.Release != nil {
		return s.release()
	}
	s.Status = deploy.StepRunning
	if err := s.makeWrites(s.uncancelled); err != nil {
		return s.endWith(err)
	}
	if s.Register != nil {
		if err := s.register(s.unhalted, *s.Register, &s.Progress.RevisionARN); err != nil {
			return s.endWith(err)
		}
		if s.Ledger != nil {
			s.Ledger.After.Revision = s.Progress.RevisionARN
		}
	}

	s.Status = deploy.StepSucceeded
	changes := []change{s.closeLedger, s.trace(s.Traces)}
	switch {
	case s.Register != nil:
		changes = append(changes, s.tell(deploy.EventStep, "revision "+deploy.NameOf(s.Progress.RevisionARN)+" is ready"))
	case len(s.Writes) > 0:
		changes = append(changes, s.tell(deploy.EventStep, s.Summary+": done"))
	}
	return s.save(changes...)
}

// obstacle says why the step must not start, if it must not.
func (s *step) obstacle() error {
	for _, i := range s.After {
		switch before := s.steps[i]; {
		case before.Status == deploy.StepSucceeded:
		case before.Register != nil:
			return before.Progress.Error // Its failure is the service's own.
		default:
			return deploy.Errorf(deploy.CodeCancelled, "not started, because %s did not succeed", before.Address)
		}
	}
	if s.places() > 0 {
		return context.Cause(s.unhalted)
	}
	return context.Cause(s.uncancelled)
}

// endWith ends a step that has nothing to undo. An error that is no verdict passes through.
func (s *step) endWith(err error) error {
	failure, isVerdict := errors.AsType[*deploy.Error](err)
	if !isVerdict {
		return err
	}
	s.setFailure(failure)
	if failure.Code == deploy.CodeCancelled && !s.hasWritten() && s.Progress.TaskStartedAt.IsZero() {
		return s.fail(deploy.StepSkipped, deploy.OutcomeSkipped)
	}
	return s.fail(deploy.StepFailed, deploy.OutcomeFailed)
}

func (s *step) setFailure(failure *deploy.Error) {
	s.Progress.Error = failure
	if s.Release != nil {
		s.openResult()
		s.Progress.Result.Code, s.Progress.Result.Reason = failure.Code, failure.Message
	}
}

// hasFailed reports whether the step went wrong by itself, rather than being stopped.
func (s *step) hasFailed() bool {
	return s.Progress.Error != nil && s.Progress.Error.Code != deploy.CodeCancelled
}

func (s *step) fail(status deploy.StepStatus, outcome deploy.Outcome) error {
	s.Status = status
	s.haltIfFailed()
	if s.Release == nil {
		return s.save(s.keepLedger, s.tell(deploy.EventStep, s.Summary+" "+string(status)+": "+s.Progress.Error.Message))
	}
	s.Progress.Result.Outcome = outcome
	return s.save(s.keepLedger, s.failPin, s.tellOutcome())
}

// hasWritten reports whether the step may have changed its resource.
func (s *step) hasWritten() bool {
	p := s.Progress
	return p.InDoubt || p.Answered || p.Forward.Known && s.Release.Call.Operation != "" ||
		slices.ContainsFunc(s.Writes[:p.Written], func(write deploy.Write) bool { return write.Call.Operation != "" })
}

// save stores the step's progress, with other changes, in one transaction under the lease.
func (s *step) save(changes ...change) error {
	return s.lease.Checkpoint(s.leased, func(ctx context.Context, tx *postgres.Tx) error {
		for _, apply := range changes {
			if err := apply(ctx, tx); err != nil {
				return err
			}
		}
		if s.Release != nil {
			if err := tx.SetResults(ctx, s.run.ID, s.Progress.Result); err != nil {
				return err
			}
		}
		return tx.SetProgress(ctx, s.run.ID, s.StoredStep)
	})
}

func (s *step) tell(kind deploy.EventType, message string) change {
	return func(ctx context.Context, tx *postgres.Tx) error {
		return tx.AddEvent(ctx, s.run.ID, deploy.Event{Type: kind, Address: s.Address, Message: message})
	}
}

func (s *step) waiting(reason string) {
	if reason == s.lastWait {
		return
	}
	s.lastWait = reason
	if err := s.save(s.tell(deploy.EventWaiting, reason)); err != nil {
		s.leased.stop(err)
	}
}

func (s *step) trace(traces []deploy.Trace) change {
	return func(ctx context.Context, tx *postgres.Tx) error {
		return tx.AddTraces(ctx, s.aws.Target(), s.Address, traces)
	}
}
