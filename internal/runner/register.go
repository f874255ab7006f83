package runner

import (
	"context"
	"slices"
	"sync"

	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/doc"
	"github.com/pinionhq/pinion/internal/plan"
	"github.com/pinionhq/pinion/internal/postgres"
)

// register finds or makes an ACTIVE revision with the wanted content, and stores its ARN in the step's progress.
func (s *step) register(ctx context.Context, wanted deploy.Revision, arn *string) error {
	if *arn != "" {
		return nil
	}
	target, family, key := s.aws.Target(), deploy.FamilyAddress(wanted.Definition), plan.ContentKey(wanted.Definition)
	done, err := s.registering.take(ctx, target.AccountID+target.Region+key)
	if err != nil {
		return err
	}
	defer done()
	// A family that no service uses is run by its name, which means its newest revision.
	mustBeNewest := s.Register != nil && s.Ledger != nil
	if !mustBeNewest && !s.Progress.InDoubt {
		if *arn, err = s.reusable(ctx, wanted, key); *arn != "" || err != nil {
			return err
		}
	}

	answer, err := s.once(ctx, attempt{
		call: deploy.Call{Operation: "RegisterTaskDefinition", Input: plan.WithoutEmptyTags(wanted.Definition)},
		carriedOut: func() (found bool, err error) {
			*arn, err = s.lostRevision(wanted.Definition, mustBeNewest)
			return *arn != "", err
		},
	})
	if err != nil {
		return err
	}
	if answer != nil {
		*arn = answer.RevisionARN
	}
	return s.save(func(ctx context.Context, tx *postgres.Tx) error {
		if err := tx.AddRegistration(ctx, target, family, key, *arn); err != nil {
			return err
		}
		return tx.AddTraces(ctx, target, family, plan.RegistrationTraces(*arn))
	})
}

// reusable gives the ARN of a revision that is known to hold the content and is still ACTIVE, or "".
func (s *step) reusable(ctx context.Context, wanted deploy.Revision, key string) (string, error) {
	made, err := s.Store.Registration(s.leased, s.aws.Target(), deploy.FamilyAddress(wanted.Definition), key)
	if err != nil {
		return "", err
	}
	for _, arn := range slices.Compact([]string{wanted.ARN, made.ARN}) {
		if arn == "" {
			continue
		}
		live, err := outlast(ctx, s.execution, func() (deploy.Revision, error) { return s.aws.Revision(ctx, arn) })
		if err != nil {
			return "", err
		}
		if tooNewToShow := live.ARN == "" && arn == made.ARN && made.Age < s.LagWindow; live.Active || tooNewToShow {
			return arn, nil
		}
	}
	return "", nil
}

func (s *step) lostRevision(definition doc.Value, mustBeNewest bool) (string, error) {
	arns, err := s.aws.NewestRevisions(s.leased, deploy.FamilyAddress(definition).Name())
	if err != nil {
		return "", err
	}
	if mustBeNewest {
		arns = arns[:min(1, len(arns))]
	}
	for _, arn := range arns {
		revision, err := s.aws.Definition(s.leased, arn)
		if err != nil {
			return "", err
		}
		if plan.SameDefinition(revision.Definition, definition) {
			return arn, nil
		}
	}
	return "", nil
}

// turns lets one run at a time register each content, so that the others can reuse its revision.
type turns struct{ held sync.Map }

func (t *turns) take(ctx context.Context, key string) (done func(), err error) {
	mine := make(chan struct{})
	for {
		holder, taken := t.held.LoadOrStore(key, mine)
		if !taken {
			return func() { t.held.Delete(key); close(mine) }, nil
		}
		select {
		case <-holder.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
