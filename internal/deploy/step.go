package deploy

import (
	"slices"
	"time"

	"github.com/pinionhq/pinion/internal/doc"
)

// Step is one node of a run's graph. Its JSON form is stored in Postgres.
// It makes its Writes, then carries out its Register or Release if it has one.
type Step struct {
	Address Address `json:"address"`
	Summary string  `json:"summary"`
	// After holds the indexes of earlier steps that must succeed first.
	After []int `json:"after,omitempty"`
	// Cleanup steps wait for all the others, so that nothing goes before its successor works.
	Cleanup bool `json:"cleanup,omitempty"`

	Writes []Write `json:"writes,omitempty"`
	// Register asks for an ACTIVE revision with this content. Its ARN is one that may do.
	Register *Revision `json:"register,omitempty"`
	Release  *Release  `json:"release,omitempty"`

	Ledger *Ledger `json:"ledger,omitempty"`
	Traces []Trace `json:"traces,omitempty"`
}

// Call is a write to AWS: an operation's name and its request.
type Call struct {
	Operation string    `json:"operation"`
	Input     doc.Value `json:"input"`
}

// Write is a call that is safe to repeat, a wait for the step's resource, or one and then the other.
type Write struct {
	Call  Call      `json:"call,omitzero"`
	Until Condition `json:"until,omitempty"`
}

// Condition is a state of a resource that can be waited for.
type Condition string

// UntilGone holds once the resource's name is free.
const (
	UntilReady Condition = "ready"
	UntilGone  Condition = "gone"
)

// Ledger is a resource's Record before and after a step.
type Ledger struct {
	Before Record `json:"before,omitzero"`
	// After is empty if the step gives the resource up.
	After Record `json:"after,omitzero"`
}

// During is the Record while AWS may hold the state before the step or the one after it.
func (l Ledger) During() Record {
	record := l.Before
	if !record.Owned() {
		record.Options = l.After.Options
	}
	if attempt := l.After.Applied(); attempt.Exists() && !slices.ContainsFunc(record.Sent, attempt.Equal) {
		record.Sent = append(slices.Clone(record.Sent), attempt)
	}
	return record
}

// Release takes one service to its goal with at most one CreateService or UpdateService.
type Release struct {
	// Target is what the service is to run. With RegisteredBy, that step gives the ARN.
	Target       Revision `json:"target"`
	RegisteredBy *int     `json:"registeredBy,omitempty"`
	Pin          PinMove  `json:"pin,omitzero"`

	// Task runs before the step's Writes.
	Task *TaskLaunch `json:"task,omitempty"`
	// Call is empty if there is only a deployment to wait for, or a pin to record.
	Call Call `json:"call,omitzero"`
	// Rolls is set if Call starts a deployment.
	Rolls bool `json:"rolls,omitempty"`
	// Watch is set if the release must see a deployment complete.
	Watch       bool `json:"watch,omitempty"`
	BakeMinutes int  `json:"bakeMinutes,omitempty"`

	// Found is the service as the plan saw it.
	Found Sighting `json:"found,omitzero"`
	// Undo is nil if there is nothing to go back to.
	Undo *Undo `json:"undo,omitempty"`
}

// Sighting is what tells a service's later deployments from those that it already had.
type Sighting struct {
	RevisionARN string `json:"revisionArn,omitempty"`
	// Deployments are ids, the primary one first.
	Deployments []string  `json:"deployments,omitempty"`
	AsOf        time.Time `json:"asOf,omitzero"`
}

// Sighting sums the service up.
func (s ServiceState) Sighting() Sighting {
	sighting := Sighting{RevisionARN: s.RevisionARN, AsOf: s.AsOf}
	for _, deployment := range s.Deployments {
		if deployment.Primary {
			sighting.Deployments = slices.Insert(sighting.Deployments, 0, deployment.ID)
		} else {
			sighting.Deployments = append(sighting.Deployments, deployment.ID)
		}
	}
	return sighting
}

// TaskLaunch is a RunTask request that lacks only its revision and token.
type TaskLaunch struct {
	Container string    `json:"container"`
	Input     doc.Value `json:"input"`
}

// Undo takes a service back to where a release found it.
type Undo struct {
	Target Revision `json:"target"`
	// Input is an UpdateService request that lacks only its revision.
	Input doc.Value `json:"input"`
}

// Progress is how far a step has come. Its JSON form is stored in Postgres.
type Progress struct {
	// Written counts the Writes that are done.
	Written int `json:"written,omitempty"`
	// Answered is set while the next Write has made its call and has only to wait.
	Answered bool `json:"answered,omitempty"`
	// InDoubt is set while a call may have reached AWS with no answer stored.
	InDoubt     bool   `json:"inDoubt,omitempty"`
	RevisionARN string `json:"revisionArn,omitempty"`
	PinID       int64  `json:"pinId,omitempty"`

	// TaskStartedAt is set before RunTask is first called.
	TaskStartedAt time.Time `json:"taskStartedAt,omitzero"`
	Forward       Rollout   `json:"forward,omitzero"`
	Back          Rollout   `json:"back,omitzero"`
	// Recalled is set on a release that had succeeded, when its run rolls all back.
	Recalled bool `json:"recalled,omitempty"`
	// Result is a release's account so far. Its Code is set as soon as it has failed.
	Result ServiceResult `json:"result,omitzero"`
	// Error is why the step failed, or was skipped.
	Error *Error `json:"error,omitempty"`
}

// Rollout is one deployment that a release answers for.
type Rollout struct {
	RevisionARN string `json:"revisionArn,omitempty"`
	// StartedAt is set before the write, by Pinion's clock, with Before.
	StartedAt time.Time `json:"startedAt,omitzero"`
	Before    Sighting  `json:"before,omitzero"`
	// Known is set once the write is known to have been carried out.
	Known bool `json:"known,omitempty"`
	// DeploymentID is empty if the deployment was gone before it could be named.
	DeploymentID string `json:"deploymentId,omitempty"`
	// CreatedAt is by AWS's clock.
	CreatedAt time.Time `json:"createdAt,omitzero"`
}

// StoredStep is a Step with its state.
type StoredStep struct {
	Step
	Index    int
	Status   StepStatus
	Progress Progress
}
