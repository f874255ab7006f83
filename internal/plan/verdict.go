package plan

import (
	"slices"
	"strings"

	"github.com/pinionhq/pinion/internal/deploy"
)

// Verdict is what one read of a service says about a rollout.
type Verdict int

// Only Completed is success. A service that has merely settled may have settled on something else.
const (
	// Lagging is a read from before the rollout began.
	Lagging Verdict = iota
	// Absent may be lag too, if it does not last.
	Absent
	InProgress
	Completed
	// Failed is ECS giving up. It may yet begin to roll back.
	Failed
	// Displaced is a deployment that is no longer the primary one. RolledBack says by whom.
	Displaced
)

// Judge reads a rollout's state off its service.
func Judge(rollout deploy.Rollout, live deploy.Resource) Verdict {
	if !live.Exists() {
		return Absent
	}
	service := live.Service
	ours, listed := deploymentOf(service, rollout.DeploymentID)
	switch {
	case service.AsOf.Before(rollout.CreatedAt), !listed && service.AsOf.Equal(rollout.CreatedAt):
		return Lagging
	case !ours.Primary:
		return Displaced
	case ours.State == deploy.RolloutFailed:
		return Failed
	case service.RevisionARN != rollout.RevisionARN:
		return Lagging
	case isComplete(service, ours):
		return Completed
	}
	return InProgress
}

func deploymentOf(service deploy.ServiceState, id string) (deploy.Deployment, bool) {
	i := slices.IndexFunc(service.Deployments, func(d deploy.Deployment) bool { return d.ID == id })
	if i < 0 {
		return deploy.Deployment{}, false
	}
	return service.Deployments[i], true
}

// Behind a Classic Load Balancer there is no state, and the counts must do.
func isComplete(service deploy.ServiceState, primary deploy.Deployment) bool {
	if primary.State != "" {
		return primary.State == deploy.RolloutCompleted
	}
	return len(service.Deployments) == 1 && primary.Counts.Running >= service.Counts.Desired
}

// WillRollBack reports whether ECS is set to undo a failed deployment, and has one to go back to.
func WillRollBack(live deploy.Resource) bool {
	c := live.Doc.Get("deploymentConfiguration")
	return len(live.Service.Deployments) > 1 &&
		(c.Get("deploymentCircuitBreaker.rollback").Bool() || c.Get("alarms.enable").Bool() && c.Get("alarms.rollback").Bool())
}

// RolledBack reports whether it was ECS that displaced a rollout, and the reason that it gave.
func RolledBack(rollout deploy.Rollout, service deploy.ServiceState, history []deploy.PastDeployment) (rolledBack bool, reason string) {
	ours, _ := deploymentOf(service, rollout.DeploymentID)
	primary := service.Primary()
	if past, found := nearest(history, rollout); found && past.IsRollback() {
		return true, past.Reason
	}
	if strings.Contains(ours.Reason+primary.Reason, "rolling back") {
		return true, ours.Reason
	}
	// With no history to ask, a return to the earlier revision is the best sign.
	returned := primary.RevisionARN == rollout.Before.RevisionARN && primary.RevisionARN != rollout.RevisionARN
	return returned && (ours.State == deploy.RolloutFailed || len(history) == 0), ours.Reason
}

// nearest matches by time, because the history does not name deployments by their ids.
func nearest(history []deploy.PastDeployment, rollout deploy.Rollout) (deploy.PastDeployment, bool) {
	if len(history) == 0 {
		return deploy.PastDeployment{}, false
	}
	return slices.MinFunc(history, func(a, b deploy.PastDeployment) int {
		return int(a.CreatedAt.Sub(rollout.CreatedAt).Abs() - b.CreatedAt.Sub(rollout.CreatedAt).Abs())
	}), true
}

// Recover looks for the rollout that a write began, when its answer was lost.
// The result is Known if the write, or someone else's since, is seen to have been carried out.
func Recover(rollout deploy.Rollout, service deploy.ServiceState, history []deploy.PastDeployment) deploy.Rollout {
	var newer []deploy.Deployment
	for _, deployment := range service.Deployments {
		if !slices.Contains(rollout.Before.Deployments, deployment.ID) && !deployment.CreatedAt.Before(rollout.Before.AsOf) {
			newer = append(newer, deployment)
		}
	}
	slices.SortFunc(newer, func(a, b deploy.Deployment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	undone := slices.IndexFunc(history, func(past deploy.PastDeployment) bool {
		return past.CreatedAt.After(rollout.Before.AsOf) && past.IsRollback()
	})
	ours := slices.IndexFunc(newer, func(d deploy.Deployment) bool { return d.RevisionARN == rollout.RevisionARN })
	switch {
	case ours >= 0 && (undone < 0 || newer[ours].State == deploy.RolloutFailed):
		rollout.Known, rollout.DeploymentID, rollout.CreatedAt = true, newer[ours].ID, newer[ours].CreatedAt
	case undone >= 0:
		rollout.Known, rollout.CreatedAt = true, history[undone].CreatedAt
	case len(newer) > 0:
		rollout.Known, rollout.CreatedAt = true, rollout.Before.AsOf
	}
	return rollout
}

// Overtaken reports whether someone has put a service on another revision since it was sighted.
func Overtaken(found deploy.Sighting, service deploy.ServiceState, target string) bool {
	return service.AsOf.After(found.AsOf) && !slices.Contains(found.Deployments, service.Primary().ID) &&
		service.RevisionARN != found.RevisionARN && service.RevisionARN != target
}
