package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/pinionhq/pinion/api"
	"github.com/pinionhq/pinion/internal/cli/remote"
)

func (s *session) tokenCommand() *cobra.Command {
	return parent("token", "Make, list and revoke tokens",
		s.tokenCreateCommand(), s.tokenListCommand(), s.tokenShowCommand(), s.tokenRevokeCommand())
}

func (s *session) tokenCreateCommand() *cobra.Command {
	var request api.TokenRequest
	cmd := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Make a token, and print its secret once",
		Long: `Make a token, and print its secret once. Runs and the audit log show NAME.

  viewer    reads and plans
  deployer  also deploys new tags of the images that a service runs, ships
            staged pins, rolls back and restarts
  operator  also applies, gives consent, approves and deploys anything
  admin     does everything`,
		Example: "  pinion token create shop-ci --role deployer --stack staging,prod --expires 90d",
		Args:    takes(1, 1, "the token, such as shop-ci"),
		RunE: s.online(func(ctx context.Context, args []string) error {
			request.Name = args[0]
			return show(s, func(token api.Token) {
				s.stderr.Linef("Made %s token %s, id %s. Its secret is not shown again.", token.Role, token.Name, token.ID)
				s.stdout.Linef("%s", token.Token)
			})(remote.Decode[api.Token](s.client.CreateToken(ctx, request)))
		}),
	}
	s.outputFlag(cmd)
	enumFlag(cmd, &request.Role, "role", "what it may do", api.RoleViewer, api.RoleDeployer, api.RoleOperator, api.RoleAdmin)
	listFlag(cmd, &request.Stacks, "stack", "limit it to the stack of this `name`")
	listFlag(cmd, &request.Services, "service", "limit it to the service of this `name`")
	cmd.Flags().Var(momentValue{&request.ExpiresAt}, "expires", "when it expires: a span such as 12h or 90d, or an RFC 3339 time")
	_ = cmd.MarkFlagRequired("role")
	return cmd
}

func (s *session) tokenListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List tokens",
		Example: "  pinion token list",
		Args:    takes(0, 0, ""),
		RunE: s.online(func(ctx context.Context, _ []string) error {
			return show(s, s.stdout.Tokens)(remote.List[api.Token](0, func(size *int, cursor *string) (*http.Response, error) {
				return s.client.ListTokens(ctx, &api.ListTokensParams{Limit: size, Cursor: cursor})
			}))
		}),
	}
	s.outputFlag(cmd)
	return cmd
}

func (s *session) tokenShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Describe the token in PINION_TOKEN",
		Example: "  pinion token show",
		Args:    takes(0, 0, ""),
		RunE: s.online(func(ctx context.Context, _ []string) error {
			render := func(token api.Token) { s.stdout.Tokens([]api.Token{token}) }
			return show(s, render)(remote.Decode[api.Token](s.client.GetCaller(ctx)))
		}),
	}
	s.outputFlag(cmd)
	return cmd
}

func (s *session) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "Revoke a token",
		Example: `  pinion token revoke "$ID"`,
		Args:    takes(1, 1, `the token's id, from "pinion token list"`),
		RunE: s.online(func(ctx context.Context, args []string) error {
			if err := remote.Done(s.client.RevokeToken(ctx, args[0])); err != nil {
				return err
			}
			s.stderr.Linef("Revoked token %s.", args[0])
			return nil
		}),
	}
}

func (s *session) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "Show who did what, refusals included",
		Example: "  pinion audit --stack prod\n  pinion audit --actor shop-ci --limit 0 -o json",
		Args:    takes(0, 0, ""),
	}
	limit := limitFlag(cmd, 50)
	// PINION_STACK is not read, since it would hide entries without a word.
	stack := cmd.Flags().StringP("stack", "s", "", "only entries about the stack of this `name`")
	actor := cmd.Flags().String("actor", "", "only entries by the token of this `name`")
	cmd.RunE = s.online(func(ctx context.Context, _ []string) error {
		return show(s, s.stdout.Audit)(remote.List[api.AuditEntry](*limit, func(size *int, cursor *string) (*http.Response, error) {
			return s.client.ListAudit(ctx, &api.ListAuditParams{Stack: optional(*stack), Actor: optional(*actor), Limit: size, Cursor: cursor})
		}))
	})
	s.outputFlag(cmd)
	return cmd
}
