package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinionhq/pinion/internal/cli/remote"
)

// Exit codes. Scripts depend on them.
const (
	exitOK          = 0
	exitRefused     = 1
	exitChanges     = 2
	exitRunFailed   = 3
	exitUnknown     = 4
	exitInterrupted = 130
)

// exitError ends a command that has said all there is to say.
type exitError struct{ code int }

func (e *exitError) Error() string { return fmt.Sprintf("exit code %d", e.code) }

// usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return &usageError{fmt.Errorf(format, args...)} }

// exit reports how a command ended, and picks the exit code.
func (s *session) exit(ctx context.Context, cmd *cobra.Command, err error) int {
	if err == nil {
		err = s.stdout.Err()
	}
	ended, reported := errors.AsType[*exitError](err)
	_, mistyped := errors.AsType[*usageError](err)
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		return exitInterrupted
	case reported:
		return ended.code
	case mistyped || !s.began:
		s.stderr.Error(strings.Join(strings.Fields(err.Error()), " "), "")
		s.stderr.Linef("See: %s --help", cmd.CommandPath())
	default:
		s.report(err, "request")
	}
	return exitRefused
}

// report prints an error. If it lists mistakes, they are in the named source.
func (s *session) report(err error, source string) {
	problem, ok := errors.AsType[*remote.Problem](err)
	if !ok {
		s.stderr.Error(err.Error(), "")
		return
	}
	message := problem.Detail
	if len(problem.Errors) > 1 || len(problem.Errors) == 1 && (problem.Errors[0].Line > 0 || !strings.Contains(message, problem.Errors[0].Message)) {
		s.stderr.Mistakes(source, problem.Errors)
	}
	if problem.Status >= http.StatusInternalServerError && problem.RequestID != "" {
		message += " [request " + problem.RequestID + "]"
	}
	s.stderr.Error(message, problem.Code)
}
