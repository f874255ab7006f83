package runner

import (
	"context"
	"slices"

	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/postgres"
)

// closeLedger stores the resource's record for a step that has succeeded.
func (s *step) closeLedger(ctx context.Context, tx *postgres.Tx) error {
	switch {
	case s.Ledger == nil:
		return nil
	case !s.Ledger.After.Owned():
		return tx.Forget(ctx, s.run.Stack, []deploy.Address{s.Address})
	}
	return tx.SetRecord(ctx, s.run.Stack, s.Address, s.Ledger.After)
}

// keepLedger stores the record for a step that has not, so that nothing it may have done is taken for drift.
func (s *step) keepLedger(ctx context.Context, tx *postgres.Tx) error {
	if s.Ledger == nil {
		return nil
	}
	record := s.Ledger.Before
	if s.hasWritten() {
		record = s.Ledger.During()
	}
	if s.Release != nil {
		record.Unsettled = s.unsettled()
	}
	return tx.SetRecord(ctx, s.run.Stack, s.Address, record)
}

// unsettled lists the revisions that the service may be on through Pinion's own doing.
func (s *step) unsettled() []string {
	release, p := s.Release, s.Progress
	revisions := slices.Clone(s.Ledger.Before.Unsettled)
	if release.Rolls && release.Pin.Action == deploy.PinRestore && p.RevisionARN != "" {
		revisions = append(revisions, release.Found.RevisionARN)
	}
	if p.Result.Outcome == deploy.OutcomeRolledBack {
		return slices.DeleteFunc(revisions, func(arn string) bool { return arn != p.Back.RevisionARN })
	}
	if release.Rolls && release.Pin.Action != "" && (p.Forward.Known || p.InDoubt && !p.Forward.StartedAt.IsZero()) {
		revisions = append(revisions, p.RevisionARN)
	}
	return slices.Compact(slices.Sorted(slices.Values(revisions)))
}

// movePins does to the service's pins what a release does as it begins.
func (s *step) movePins(ctx context.Context, tx *postgres.Tx) (err error) {
	move := s.Release.Pin
	switch {
	case move.Displaces:
		err = tx.DisplacePins(ctx, s.run.Stack, s.Address, move.Change)
	case move.Action == deploy.PinNew, move.Action == deploy.PinRestore:
		// This touches no container, so it discards only whole definitions, which would undo the edit or rollback.
		err = tx.DisplacePins(ctx, s.run.Stack, s.Address, deploy.Images{})
	}
	if err != nil {
		return err
	}
	pin := deploy.Pin{
		ID: move.ID, Address: s.Address, Status: deploy.PinPending, Definition: s.Release.Target.Definition,
		RevisionARN: s.Progress.RevisionARN, Deployed: move.Deployed, RunID: s.run.ID, Actor: s.run.Actor,
	}
	switch move.Action {
	case deploy.PinStage:
		pin.Status, pin.Staged = deploy.PinStaged, move.Change
		_, err = tx.AddPin(ctx, s.run.Stack, pin)
	case deploy.PinNew:
		s.Progress.PinID, err = tx.AddPin(ctx, s.run.Stack, pin)
	case deploy.PinShip:
		if err = tx.ShipPin(ctx, pin); err == nil {
			s.Progress.PinID, err = move.ID, tx.DiscardPins(ctx, move.Folded)
		}
	case deploy.PinRestore:
		// At once, so that what is being rolled back cannot return even if the rollback fails.
		err = tx.RestorePin(ctx, move.ID)
	}
	return err
}

func (s *step) confirmPin(ctx context.Context, tx *postgres.Tx) error {
	id := max(s.Progress.PinID, s.Release.Pin.ID)
	if id == 0 {
		return nil
	}
	return tx.ConfirmPin(ctx, id, s.Progress.RevisionARN)
}

// failPin settles the pin that the release had on trial, if it had one.
func (s *step) failPin(ctx context.Context, tx *postgres.Tx) error {
	status := deploy.PinFailed
	switch {
	case s.Progress.PinID == 0:
		return nil
	case s.Progress.Recalled:
		status = deploy.PinReverted
	case s.Status == deploy.StepSkipped:
		status = deploy.PinDiscarded
	}
	return tx.SetPinStatus(ctx, s.Progress.PinID, status)
}
