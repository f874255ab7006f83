package demo

import (
	"context"

	"github.com/pinionhq/pinion/api"
)

const ciTokenName = "demo-ci"

// release is one build of the sample shop.
type release struct{ image, commit, message string }

// makeCIToken first revokes what an interrupted Seed left, whose secret is lost.
func (s *seeder) makeCIToken(ctx context.Context) error {
	if err := s.admin.revokeTokens(ctx, ciTokenName); err != nil {
		return err
	}
	made, err := s.admin.CreateTokenWithResponse(ctx, api.TokenRequest{Name: ciTokenName, Role: api.RoleDeployer})
	if err != nil {
		return err
	}
	s.ci, err = newClient(s.config.URL, made.JSON201.Token)
	return err
}

func (s *seeder) deploy(to stack, r release, want api.RunStatus) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := s.send(ctx, to, r, api.DeployRequest{Image: r.image}, want)
		return err
	}
}

func (s *seeder) stage(r release) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := s.send(ctx, staging, r, api.DeployRequest{Image: r.image, Apply: new(false)}, api.RunStatusSucceeded)
		return err
	}
}

func (s *seeder) promote(r release) func(context.Context) error {
	return func(ctx context.Context) error {
		tested, err := s.send(ctx, staging, r, api.DeployRequest{Image: r.image}, api.RunStatusSucceeded)
		if err != nil {
			return err
		}
		_, err = s.send(ctx, prod, r, api.DeployRequest{FromRun: tested}, api.RunStatusSucceeded)
		return err
	}
}

// send deploys as CI would, and returns the run's id once it has ended as wanted.
func (s *seeder) send(ctx context.Context, to stack, r release, request api.DeployRequest, want api.RunStatus) (string, error) {
	request.Metadata = api.Metadata{"commit": r.commit, "message": r.message, "url": "https://ci.example.com/shop/builds/" + r.commit}
	accepted, err := s.ci.DeployWithResponse(ctx, to.name, &api.DeployParams{IdempotencyKey: new("demo-" + r.commit)}, request)
	if err != nil {
		return "", err
	}
	return accepted.JSON202.ID, s.ci.await(ctx, accepted.JSON202.ID, want)
}
