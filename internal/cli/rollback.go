package cli

import (
	"context"
	"math"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/pinionhq/pinion/api"
	"github.com/pinionhq/pinion/internal/cli/remote"
)

func (s *session) rollbackCommand() *cobra.Command {
	var (
		request api.RollbackRequest
		to      int64
		options runOptions
	)
	cmd := &cobra.Command{
		Use:   "rollback {SERVICE... | --run RUN}",
		Short: "Go back to the last good release",
		Long: `Go back to the last good release. A rollout that is unfinished or was left failed
goes back to the current pin; otherwise each rollback goes back one release.

It cancels the runs that hold or wait for those services, needs no approval and
passes a freeze. It sticks until the next deploy or edit of the task definition.`,
		Example: `  pinion rollback -s prod web
  pinion rollback -s prod web --to 41
  pinion rollback --run "$RUN"`,
		ValidArgsFunction: s.completeServices,
	}
	cmd.RunE = s.online(func(ctx context.Context, services []string) error {
		switch {
		case (len(services) == 0) == (request.RunID == ""):
			return usagef("name either the services to roll back, or a run with --run")
		case cmd.Flags().Changed("to") && (to < 1 || len(services) != 1):
			return usagef(`--to takes a pin from "pinion history", for one service`)
		case s.stack == "" && request.RunID == "":
			return errNoStack
		case s.stack == "":
			run, err := remote.Decode[api.Run](s.client.GetRun(ctx, request.RunID))
			if err != nil {
				return err
			}
			s.stack = run.Stack
		}
		for _, name := range services {
			request.Services = append(request.Services, api.RollbackTarget{Name: name, To: to})
		}
		request.Allow, request.TimeoutSeconds, request.OnFailure = options.allow, seconds(options.timeout), options.onFailure
		request.MaxParallel, request.Metadata = options.maxParallel, options.metadata
		return s.start(ctx, &options, func(key *string) (*http.Response, error) {
			return s.client.Rollback(ctx, s.stack, &api.RollbackParams{IdempotencyKey: key}, request)
		})
	})
	s.runFlags(cmd, &options)
	cmd.Flags().Int64Var(&to, "to", 0, "go back to this `pin`, from \"pinion history\"")
	cmd.Flags().StringVar(&request.RunID, "run", "", "undo all that this `run` moved")
	return cmd
}

func (s *session) restartCommand() *cobra.Command {
	var options runOptions
	cmd := &cobra.Command{
		Use:               "restart SERVICE...",
		Short:             "Replace the tasks of services, on the same revision",
		Example:           "  pinion restart -s prod web worker --max-parallel 1",
		Args:              takes(1, math.MaxInt, "the services to restart"),
		ValidArgsFunction: s.completeServices,
		RunE: s.inStack(func(ctx context.Context, services []string) error {
			return s.start(ctx, &options, func(key *string) (*http.Response, error) {
				return s.client.Restart(ctx, s.stack, &api.RestartParams{IdempotencyKey: key}, api.RestartRequest{
					Services: serviceNames(services),
					Allow:    options.allow, TimeoutSeconds: seconds(options.timeout), OnFailure: options.onFailure,
					MaxParallel: options.maxParallel, Metadata: options.metadata,
				})
			})
		}),
	}
	s.runFlags(cmd, &options)
	return cmd
}

func serviceNames(names []string) (services api.ServiceNames) {
	for _, name := range names {
		services = append(services, api.ServiceName{Name: name})
	}
	return services
}
