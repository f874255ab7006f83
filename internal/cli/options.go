package cli

import (
	"maps"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinionhq/pinion/api"
)

// runOptions are the flags of every command that starts a run.
type runOptions struct {
	allow          []string
	timeout        time.Duration
	onFailure      api.OnFailure
	maxParallel    int
	pairs          []string
	idempotencyKey string
	detach         bool

	// metadata is what the CI system says, with pairs laid over it.
	metadata api.Metadata
}

func (s *session) runFlags(cmd *cobra.Command, o *runOptions) {
	s.stackFlag(cmd)
	s.outputFlag(cmd)
	detachFlag(cmd, &o.detach)
	listFlag(cmd, &o.allow, "allow", "give `consent`: destroy, adopt or overwrite, bare or as WORD:ADDRESS")
	suggest(cmd, "allow", "destroy", "adopt", "overwrite")
	enumFlag(cmd, &o.onFailure, "on-failure", "what a failed rollout leads to",
		api.OnFailureRollback, api.OnFailureRollbackAll, api.OnFailureLeave)
	flags := cmd.Flags()
	flags.DurationVar(&o.timeout, "timeout", 0, "time for each rollout (default 15m, plus bake time)")
	flags.IntVar(&o.maxParallel, "max-parallel", 0, "the most rollouts at once; none starts after one has failed")
	flags.StringArrayVarP(&o.pairs, "metadata", "m", nil, "keep `key=value` with the run, such as message=hotfix (repeatable)")
	flags.StringVar(&o.idempotencyKey, "idempotency-key", "", "a command repeated with this `key` gives its first run again")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		switch {
		case flags.Changed("timeout") && o.timeout <= 0:
			return usagef("--timeout must be more than 0")
		case flags.Changed("max-parallel") && o.maxParallel <= 0:
			return usagef("--max-parallel must be 1 or more")
		}
		o.metadata, err = metadataOf(o.pairs, env)
		return err
	}
}

func detachFlag(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVarP(detach, "detach", "d", false, "return at once, without the run's verdict")
}

// metadataOf lays key=value pairs over what the CI system knows. An empty value drops its key.
func metadataOf(pairs []string, env func(string) string) (api.Metadata, error) {
	metadata := api.Metadata{}
	switch {
	case env("GITHUB_ACTIONS") == "true":
		metadata["commit"] = env("GITHUB_SHA")
		if server, repository, run := env("GITHUB_SERVER_URL"), env("GITHUB_REPOSITORY"), env("GITHUB_RUN_ID"); server != "" && repository != "" && run != "" {
			metadata["url"] = server + "/" + repository + "/actions/runs/" + run
		}
	case env("GITLAB_CI") == "true":
		// The pipeline's link, unlike the job's, is the same in a retry, as an idempotent request must be.
		metadata["commit"], metadata["url"] = env("CI_COMMIT_SHA"), env("CI_PIPELINE_URL")
	}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, usagef("--metadata takes key=value, not %q", pair)
		}
		metadata[key] = value
	}
	maps.DeleteFunc(metadata, func(_, value string) bool { return value == "" })
	return metadata, nil
}
