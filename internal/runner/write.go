package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/pinionhq/pinion/internal/awsecs"
	"github.com/pinionhq/pinion/internal/deploy"
)

// attempt says how to make a call exactly once.
type attempt struct {
	call deploy.Call
	// recheck, if set, may call a try off at the last moment, after any wait on AWS.
	recheck func() error
	// intend, if set, adds to the progress that is stored before each try.
	intend func()
	// carriedOut, if set, looks for the effect of a try that got no answer. Without it the call must be safe to repeat.
	carriedOut func() (bool, error)
	// repeatable says that one look will do, because a repeat has no second effect.
	repeatable bool
}

// once makes a call, unless an earlier try is found to have been carried out. The answer is then nil.
func (s *step) once(ctx context.Context, a attempt) (*awsecs.Answer, error) {
	var silentSince time.Time
	for {
		if found, err := s.resolveDoubt(a); found || err != nil {
			return nil, err
		}
		doubted := s.Progress.InDoubt
		answer, err := s.aws.Write(ctx, a.call, func() (time.Time, error) {
			if a.recheck != nil && !doubted {
				if err := a.recheck(); err != nil {
					return time.Time{}, err
				}
			}
			if s.Progress.InDoubt = true; a.intend != nil {
				a.intend()
			}
			err := s.save(s.keepLedger)
			return s.lease.Until(), err
		})
		switch {
		case err == nil:
			s.Progress.InDoubt = false
			return &answer, nil
		case !errors.Is(err, awsecs.ErrNoAnswer):
			s.Progress.InDoubt = doubted
			return nil, err
		case silentSince.IsZero():
			silentSince = time.Now()
		case time.Since(silentSince) > s.Patience:
			return nil, deploy.Errorf(deploy.CodeAWSUnavailable, "%v; it may have been carried out, so plan to see where the stack stands", err)
		}
		s.waiting(fmt.Sprintf("no answer to %s; looking whether it was carried out", a.call.Operation))
	}
}

// resolveDoubt goes on through a cancellation, since whoever comes next must know what was done.
func (s *step) resolveDoubt(a attempt) (found bool, err error) {
	for began := time.Now(); s.Progress.InDoubt; {
		if err := awsecs.Sleep(s.leased, s.Poll); err != nil || a.carriedOut == nil {
			return false, err
		}
		conclusive := time.Since(began) > s.LagWindow
		found, err = a.carriedOut()
		switch {
		case s.mayPass(err, began):
		case err != nil:
			return false, err
		case found || conclusive:
			s.Progress.InDoubt = false
		case a.repeatable:
			return false, nil
		}
	}
	return found, nil
}

// token is the same for every try at one of the step's calls, whichever worker makes it.
func (s *step) token(operation string) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, s.run.ID, "/", s.Index, "/", operation)).String()
}

// makeWrites makes those of the step's Writes that are not done yet.
func (s *step) makeWrites(ctx context.Context) error {
	p := &s.Progress
	for p.Written < len(s.Writes) {
		write := s.Writes[p.Written]
		if write.Call.Operation != "" && !p.Answered {
			if _, err := s.once(ctx, attempt{call: write.Call, carriedOut: s.proofOf(write)}); err != nil {
				return err
			}
			p.Answered = true
			if err := s.save(s.tell(deploy.EventStep, write.Call.Operation)); err != nil {
				return err
			}
		}
		if write.Until != "" {
			if err := s.await(ctx, write.Until); err != nil {
				return err
			}
		}
		p.Written, p.Answered = p.Written+1, false
	}
	return nil
}

// proofOf is nil but for writes that make or delete a resource, which AWS may refuse a second time.
func (s *step) proofOf(write deploy.Write) func() (bool, error) {
	creates := strings.HasPrefix(write.Call.Operation, "Create")
	if !creates && write.Until != deploy.UntilGone {
		return nil
	}
	return func() (bool, error) {
		live, err := s.aws.Resource(s.leased, s.Address)
		return err == nil && live.Exists() == creates, err
	}
}

func (s *step) await(ctx context.Context, until deploy.Condition) error {
	for began := time.Now(); ; {
		waited := time.Since(began)
		live, err := s.aws.Resource(ctx, s.Address)
		switch {
		case s.mayPass(err, began):
		case err != nil:
			return err
		case until == deploy.UntilGone && live.Gone(), until == deploy.UntilReady && live.Exists() && !live.Busy && live.Fault == "":
			return nil
		case live.Fault != "" && waited > s.LagWindow: // Before that, it may be an earlier change's.
			return deploy.Errorf(deploy.CodeAWSRefused, "AWS gave up: %s", live.Fault)
		case waited > s.Patience:
			return deploy.Errorf(deploy.CodeWaitTimedOut, "it is still not %s after %s; apply again once it is", until, s.Patience)
		}
		s.waiting(fmt.Sprintf("waiting until it is %s", until))
		if err := awsecs.Sleep(ctx, s.Poll); err != nil {
			return err
		}
	}
}
