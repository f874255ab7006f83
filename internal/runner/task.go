package runner

import (
	"time"

	"github.com/pinionhq/pinion/internal/awsecs"
	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/plan"
)

// runTask sees the release's beforeRollout task pass, if it has one.
// The task is never stopped: half a migration is worse than a late one.
func (s *step) runTask() error {
	result := &s.Progress.Result
	if s.Release.Task == nil {
		return nil
	}
	if result.Task == nil {
		if err := s.launchTask(); err != nil {
			return err
		}
	}
	deadline := s.Progress.TaskStartedAt.Add(s.timeout())
	for !result.Task.Passed() {
		if result.Task.Reason != "" {
			result.LogStream = result.Task.LogStream
			return deploy.Errorf(deploy.CodeTaskFailed, "its beforeRollout task failed: %s", result.Task.Reason)
		}
		if err := awsecs.Sleep(s.uncancelled, s.Poll); err != nil {
			return err
		}
		overdue := time.Now().After(deadline)
		tasks, err := s.aws.Tasks(s.uncancelled, s.Address.Cluster(), result.Task.ARN)
		switch {
		case deploy.CodeOf(err) == deploy.CodeAWSUnavailable, isOutage(err) && !overdue:
		case err != nil:
			return err
		case len(tasks) > 0 && tasks[0].Stopped:
			if err := s.noteTask(tasks[0], "beforeRollout task ended"); err != nil {
				return err
			}
		case overdue:
			return deploy.Errorf(deploy.CodeTaskFailed, "its beforeRollout task was not seen to end within %s, and was left alone", s.timeout())
		}
	}
	return nil
}

func (s *step) launchTask() error {
	const operation = "RunTask"
	if s.Progress.TaskStartedAt.IsZero() {
		if err := s.awaitEarlierTask(); err != nil {
			return err
		}
	}
	input := s.Release.Task.Input.With("taskDefinition", s.Progress.RevisionARN).With("clientToken", s.token(operation))
	answer, err := s.once(s.unhalted, attempt{
		call:   deploy.Call{Operation: operation, Input: input},
		intend: func() { s.Progress.TaskStartedAt = time.Now() },
	})
	if err != nil {
		return err
	}
	return s.noteTask(answer.Task, "beforeRollout task started")
}

// awaitEarlierTask keeps a migration from starting beside one that an earlier run gave up on.
func (s *step) awaitEarlierTask() error {
	ctx, startedBy := s.unhalted, s.Release.Task.Input.Get("startedBy").Text()
	for began := time.Now(); ; {
		running, err := outlast(ctx, s.execution, func() ([]string, error) { return s.aws.RunningTasks(ctx, s.Address.Cluster(), startedBy) })
		if err != nil || len(running) == 0 {
			return err
		}
		if time.Since(began) > s.timeout() {
			return deploy.Errorf(deploy.CodeTaskFailed, "an earlier beforeRollout task is still running: %s; let it end, or stop it", running[0])
		}
		s.waiting("waiting for an earlier beforeRollout task to end: " + running[0])
		if err := awsecs.Sleep(ctx, s.Poll); err != nil {
			return err
		}
	}
}

func (s *step) noteTask(task deploy.LiveTask, message string) error {
	s.Progress.Result.Task = new(plan.AccountOf(task, s.Release.Task.Container, s.Release.Target.Definition))
	return s.save(s.keepLedger, s.tell(deploy.EventStep, message))
}
