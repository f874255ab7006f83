package httpapi

import (
	"cmp"
	"net/http"

	"github.com/pinionhq/pinion/api"
	"github.com/pinionhq/pinion/internal/app"
	"github.com/pinionhq/pinion/internal/deploy"
)

// startRun answers a request for a run of any kind. Their parameters are all alike.
func startRun[T any](h *handler, w http.ResponseWriter, r *http.Request, stack string, params api.ApplyParams, accept func(T, submit) (deploy.Run, error)) {
	withBody(h, w, r, func(body T) (int, any, error) {
		run, err := accept(body, func(allow api.Allow, timeoutSeconds int, onFailure api.OnFailure, maxParallel int, metadata api.Metadata) app.Submission {
			return app.Submission{Stack: stack, IdempotencyKey: valueOf(params.IdempotencyKey), Options: deploy.Options{
				Allow: allow, TimeoutSeconds: timeoutSeconds, OnFailure: deploy.OnFailure(onFailure), MaxParallel: maxParallel, Metadata: metadata,
			}}
		})
		switch {
		case err != nil:
			return 0, nil, err
		case valueOf(params.Follow):
			w.Header().Set("Location", resultPath(run.ID))
			return http.StatusSeeOther, nil, nil
		}
		w.Header().Set("Location", "/v1/runs/"+run.ID)
		return http.StatusAccepted, runOf(run), nil
	})
}

// submit takes the fields that every request for a run has.
type submit func(api.Allow, api.TimeoutSeconds, api.OnFailure, api.MaxParallel, api.Metadata) app.Submission

func (h *handler) Apply(w http.ResponseWriter, r *http.Request, stack string, params api.ApplyParams) {
	startRun(h, w, r, stack, params, func(b api.ApplyRequest, submit submit) (deploy.Run, error) {
		return h.App.Apply(r.Context(), *actorOf(r), app.ApplyInput{
			Submission: submit(b.Allow, b.TimeoutSeconds, b.OnFailure, b.MaxParallel, b.Metadata),
			PlanID:     b.PlanID, PinsFrom: b.PinsFrom, ResetPins: b.ResetPins,
		})
	})
}

func (h *handler) Deploy(w http.ResponseWriter, r *http.Request, stack string, params api.DeployParams) {
	startRun(h, w, r, stack, api.ApplyParams(params), func(b api.DeployRequest, submit submit) (deploy.Run, error) {
		input := app.DeployInput{
			Submission: submit(b.Allow, b.TimeoutSeconds, b.OnFailure, b.MaxParallel, b.Metadata),
			Image:      b.Image, FromRun: b.FromRun, Stage: !*cmp.Or(b.Apply, new(true)),
		}
		for _, target := range b.Services {
			input.Services = append(input.Services, app.DeployTarget{
				Name: target.Name, Images: target.Images, TaskDefinition: target.TaskDefinition, FromLive: target.FromLive,
			})
		}
		return h.App.Deploy(r.Context(), *actorOf(r), input)
	})
}

func (h *handler) Rollback(w http.ResponseWriter, r *http.Request, stack string, params api.RollbackParams) {
	startRun(h, w, r, stack, api.ApplyParams(params), func(b api.RollbackRequest, submit submit) (deploy.Run, error) {
		input := app.RollbackInput{Submission: submit(b.Allow, b.TimeoutSeconds, b.OnFailure, b.MaxParallel, b.Metadata), RunID: b.RunID, To: b.To}
		for _, target := range b.Services {
			input.Services = append(input.Services, app.RollbackTarget(target))
		}
		return h.App.Rollback(r.Context(), *actorOf(r), input)
	})
}

func (h *handler) Restart(w http.ResponseWriter, r *http.Request, stack string, params api.RestartParams) {
	startRun(h, w, r, stack, api.ApplyParams(params), func(b api.RestartRequest, submit submit) (deploy.Run, error) {
		return h.App.Restart(r.Context(), *actorOf(r), app.RestartInput{
			Submission: submit(b.Allow, b.TimeoutSeconds, b.OnFailure, b.MaxParallel, b.Metadata), Services: namesOf(b.Services),
		})
	})
}
