package dashboard

import (
	"slices"

	"github.com/pinionhq/pinion/api"
)

// stack reads the stack that the path names.
func (v *visit) stack() (api.Stack, error) {
	stack, err := v.api.GetStackWithResponse(v.ctx(), v.r.PathValue("stack"))
	if err != nil {
		return api.Stack{}, err
	}
	return *stack.JSON200, nil
}

func (v *visit) services(stack string, params api.ListServicesParams) ([]api.Service, error) {
	return collect(func(cursor *string) ([]api.Service, string, error) {
		params.Limit, params.Cursor = new(largestPage), cursor
		list, err := v.api.ListServicesWithResponse(v.ctx(), stack, &params)
		if err != nil {
			return nil, "", err
		}
		return list.JSON200.Items, list.JSON200.NextCursor, nil
	})
}

// showStack reads every matching service, so that a broken one is on the first page whatever its name.
func showStack(v *visit) error {
	page, err := v.number("page")
	if err != nil {
		return err
	}
	stack, err := v.stack()
	if err != nil {
		return err
	}
	services, err := v.services(stack.Name, api.ListServicesParams{
		Search:  optional(v.field("q")),
		Drifted: optional(v.field("only") == "drifted"),
	})
	if err != nil {
		return err
	}
	if v.field("only") == "unhealthy" {
		services = slices.DeleteFunc(services, func(service api.Service) bool { return !isUnhealthy(service) })
	}
	slices.SortStableFunc(services, func(a, b api.Service) int { return serviceUrgency(a) - serviceUrgency(b) })
	services, at := pageOf(services, page)
	return v.show(stackPage(v, stack, services, at))
}
