package app

import "github.com/pinionhq/pinion/internal/deploy"

// action is something that takes permission.
type action struct {
	// name is what the audit log shows, and doing what a refusal says.
	name, doing string
	role        deploy.Role
	// broad actions reach beyond any one service, so a token that is confined to services lacks them.
	broad, changes bool
}

// Who may do what.
var (
	readStack   = action{name: "stack.read", doing: "read stacks", role: deploy.RoleViewer}
	readService = action{name: "service.read", doing: "read services", role: deploy.RoleViewer}
	readRun     = action{name: "run.read", doing: "read runs", role: deploy.RoleViewer}
	readPlan    = action{name: "plan.read", doing: "read plans", role: deploy.RoleViewer}
	readSpec    = action{name: "spec.read", doing: "read the spec", role: deploy.RoleViewer, broad: true}
	makePlan    = action{name: "plan.create", doing: "plan", role: deploy.RoleViewer, broad: true}

	deployImages = action{name: "run.deploy", doing: "deploy", role: deploy.RoleDeployer, changes: true}
	shipPins     = action{name: "run.apply", doing: "ship staged pins", role: deploy.RoleDeployer, changes: true}
	rollBack     = action{name: "run.rollback", doing: "roll back", role: deploy.RoleDeployer, changes: true}
	restart      = action{name: "run.restart", doing: "restart services", role: deploy.RoleDeployer, changes: true}
	cancelRun    = action{name: "run.cancel", doing: "cancel runs", role: deploy.RoleDeployer, changes: true}

	deployAnything = action{doing: "deploy more than a new tag or digest of what a container runs", role: deploy.RoleOperator}
	giveConsent    = action{doing: "give consent", role: deploy.RoleOperator}
	cancelApply    = action{doing: "cancel an apply", role: deploy.RoleOperator}
	approveRun     = action{name: "run.approve", doing: "approve runs", role: deploy.RoleOperator, changes: true}
	applySpec      = action{name: "run.apply", doing: "apply the spec", role: deploy.RoleOperator, broad: true, changes: true}
	storeSpec      = action{name: "spec.store", doing: "edit the spec", role: deploy.RoleOperator, broad: true, changes: true}
	importLive     = action{name: "spec.import", doing: "import", role: deploy.RoleOperator, broad: true, changes: true}
	forget         = action{name: "spec.forget", doing: "forget resources", role: deploy.RoleOperator, broad: true, changes: true}
	freeze         = action{name: "stack.freeze", doing: "freeze a stack", role: deploy.RoleOperator, broad: true, changes: true}
	unfreeze       = action{name: "stack.unfreeze", doing: "end a freeze", role: deploy.RoleOperator, broad: true, changes: true}
	readAudit      = action{name: "audit.read", doing: "read the audit log", role: deploy.RoleOperator, broad: true}

	createStack   = action{name: "stack.create", doing: "create a stack", role: deploy.RoleAdmin}
	setStack      = action{name: "stack.set", doing: "change a stack's settings", role: deploy.RoleAdmin, changes: true}
	deleteStack   = action{name: "stack.delete", doing: "delete a stack", role: deploy.RoleAdmin, changes: true}
	readTokens    = action{name: "token.read", doing: "list tokens", role: deploy.RoleAdmin}
	createToken   = action{name: "token.create", doing: "make tokens", role: deploy.RoleAdmin, changes: true}
	revokeToken   = action{name: "token.revoke", doing: "revoke tokens", role: deploy.RoleAdmin, changes: true}
	readWebhooks  = action{name: "webhook.read", doing: "list webhooks", role: deploy.RoleAdmin}
	createWebhook = action{name: "webhook.create", doing: "add webhooks", role: deploy.RoleAdmin, changes: true}
	deleteWebhook = action{name: "webhook.delete", doing: "remove webhooks", role: deploy.RoleAdmin, changes: true}
)

func (c *call) need(what action) error {
	switch token := c.actor.Token; {
	case !token.Role.Includes(what.role):
		return deploy.Errorf(deploy.CodeForbidden, "it takes the %s role to %s, and token %s has %s", what.role, what.doing, token.Name, token.Role)
	case c.stack != "" && !token.SeesStack(c.stack):
		return deploy.Errorf(deploy.CodeForbidden, "stack %s is outside the scope of token %s", c.stack, token.Name)
	case what.broad && token.Services != nil:
		return deploy.Errorf(deploy.CodeForbidden, "token %s is confined to some services, so it cannot %s", token.Name, what.doing)
	}
	return nil
}

func (c *call) needServices(services ...deploy.Address) error {
	if c.actor.Sees(c.stack, services) {
		return nil
	}
	return deploy.Errorf(deploy.CodeForbidden, "this reaches a service outside the scope of token %s, which has %s", c.actor.Name, deploy.Listing(c.actor.Services))
}

// needFor checks what a request would do, once that is known.
func (c *call) needFor(request deploy.Request, current map[deploy.Address]deploy.Pin) error {
	if err := c.needServices(request.Addresses()...); err != nil {
		return err
	}
	for _, selection := range request.Services {
		if !onlyRetags(selection, current[selection.Address]) {
			if err := c.need(deployAnything); err != nil {
				return err
			}
		}
	}
	if len(request.Allow) > 0 {
		return c.need(giveConsent)
	}
	return nil
}

func onlyRetags(selection deploy.Selection, current deploy.Pin) bool {
	for container, image := range selection.Images {
		if deploy.Repository(image) != deploy.Repository(current.Images[container]) {
			return false
		}
	}
	return selection.OnlyImages()
}
