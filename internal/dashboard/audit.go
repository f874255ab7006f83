package dashboard

import "github.com/pinionhq/pinion/api"

func showAudit(v *visit) error {
	entries, err := v.api.ListAuditWithResponse(v.ctx(), &api.ListAuditParams{
		Stack:  optional(v.field("stack")),
		Actor:  optional(v.field("actor")),
		Limit:  new(rowsPerPage),
		Cursor: optional(v.field("cursor")),
	})
	if err != nil {
		return err
	}
	return v.show(auditPage(v, *entries.JSON200))
}
