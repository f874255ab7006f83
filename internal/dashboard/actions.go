package dashboard

import (
	"net/http"
	"strings"
	"unicode"

	"github.com/pinionhq/pinion/api"
)

// idempotencyKey is made when a form is drawn, so that a form sent twice starts one run.
func (v *visit) idempotencyKey() *string { return optional(v.field("key")) }

func showDeployForm(v *visit) error {
	stack, err := v.stack()
	if err != nil {
		return err
	}
	return v.show(deployPage(v, stack, nil))
}

func deployImage(v *visit) error {
	stack, err := v.stack()
	if err != nil {
		return err
	}
	request := api.DeployRequest{
		Image:     v.field("image"),
		OnFailure: api.OnFailure(v.field("onFailure")),
		Allow:     v.r.PostForm["allow"],
	}
	for name := range strings.FieldsFuncSeq(v.field("services"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		request.Services = append(request.Services, api.DeployTarget{Name: name})
	}
	if message := v.field("message"); message != "" {
		request.Metadata = api.Metadata{"message": message}
	}

	run, err := v.api.DeployWithResponse(v.ctx(), stack.Name, &api.DeployParams{IdempotencyKey: v.idempotencyKey()}, request)
	if problem := problemOf(err); problem != nil {
		return v.render(problem.Status, deployPage(v, stack, &problem.Problem))
	}
	if err != nil {
		return err
	}
	return v.redirect(runPath(run.JSON202.ID))
}

func rollBackService(v *visit) error {
	pin, err := v.number("to")
	if err != nil {
		return err
	}
	if pin == 0 {
		return refusal(http.StatusBadRequest, "No pin is named", "Choose a pin from the service's history.")
	}
	return v.rollBack(v.r.PathValue("stack"), api.RollbackRequest{
		Services: []api.RollbackTarget{{Name: v.serviceName(), To: int64(pin)}},
		Allow:    v.r.PostForm["allow"],
	})
}

func rollBackRun(v *visit) error {
	run, err := v.run()
	if err != nil {
		return err
	}
	return v.rollBack(run.Stack, api.RollbackRequest{RunID: run.ID})
}

func (v *visit) rollBack(stack string, request api.RollbackRequest) error {
	run, err := v.api.RollbackWithResponse(v.ctx(), stack, &api.RollbackParams{IdempotencyKey: v.idempotencyKey()}, request)
	if err != nil {
		return err
	}
	return v.redirect(runPath(run.JSON202.ID))
}

func restartService(v *visit) error {
	request := api.RestartRequest{Services: api.ServiceNames{{Name: v.serviceName()}}}
	run, err := v.api.RestartWithResponse(v.ctx(), v.r.PathValue("stack"), &api.RestartParams{IdempotencyKey: v.idempotencyKey()}, request)
	if err != nil {
		return err
	}
	return v.redirect(runPath(run.JSON202.ID))
}

func shipStagedRun(v *visit) error {
	staged, err := v.run()
	if err != nil {
		return err
	}
	request := api.ApplyRequest{PinsFrom: []string{staged.ID}, Metadata: staged.Metadata}
	run, err := v.api.ApplyWithResponse(v.ctx(), staged.Stack, &api.ApplyParams{IdempotencyKey: v.idempotencyKey()}, request)
	if err != nil {
		return err
	}
	return v.redirect(runPath(run.JSON202.ID))
}

func cancelRun(v *visit) error {
	run, err := v.api.CancelRunWithResponse(v.ctx(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	return v.redirect(runPath(run.JSON200.ID))
}

func approveRun(v *visit) error {
	run, err := v.api.ApproveRunWithResponse(v.ctx(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	return v.redirect(runPath(run.JSON200.ID))
}
