package view

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/pinionhq/pinion/api"
)

// Status prints what a stack's services run.
func (p *Printer) Status(stack api.Stack, services []api.Service) {
	p.alerts(stack)
	t := newTable("SERVICE", "HEALTH", "TASKS", "LIVE", "PINNED", "IMAGES", "DRIFT")
	for _, service := range services {
		var pin api.Pin
		if service.Pin != nil {
			pin = *service.Pin
		}
		var drift Text
		if len(service.Drift) > 0 {
			drift = caution.of(Count(len(service.Drift), "field"))
		}
		t.add(short(service.Address), state(service.Health), Textf("%d/%d", service.Counts.Running, service.Counts.Desired),
			service.LiveRevision, pin.Revision, images(pin.Images), drift)
	}
	p.list(t, "No services.")
}

// alerts prints what someone about to act on a stack should know.
func (p *Printer) alerts(stack api.Stack) {
	if stack.Freeze != nil {
		p.Freeze(*stack.Freeze)
	}
	if stack.DriftError != "" {
		p.Linef("%s %s", caution.bold().of("The last drift check failed:"), stack.DriftError)
	}
	if n := stack.Counts.ActiveRuns; n > 0 {
		p.Linef("%s pinion runs --active --stack %s", busy.of(Count(n, "run")+" under way:"), stack.Name)
	}
	if stack.Freeze != nil || stack.DriftError != "" || stack.Counts.ActiveRuns > 0 {
		p.Blank()
	}
}

// Service prints one service, with its drift field by field.
func (p *Printer) Service(service api.Service) {
	p.Linef("Service %s: %s", strong.of(short(service.Address)), state(service.Health))
	facts := table{indent: "  "}
	facts.fact("tasks", tally(service.Counts))
	facts.fact("live", service.LiveRevision)
	if pin := service.Pin; pin != nil {
		facts.fact("pinned", Textf("%s (pin %d)", pin.Revision, pin.ID))
		facts.pin(*pin)
	}
	facts.fact("manage", service.Manage)
	facts.fact("arn", service.ARN)
	for _, name := range slices.Sorted(maps.Keys(service.ScalingPolicyArns)) {
		facts.fact("scaling policy", name)
	}
	facts.fact("observed", When(service.ObservedAt))
	p.table(&facts)
	if len(service.Drift) == 0 {
		return
	}
	p.Blank()
	p.Linef("%s", caution.bold().of("Drift, from what Pinion set to what AWS has:"))
	for _, drift := range service.Drift {
		p.fields([]api.Field{{Path: drift.Path, Before: drift.Expected, After: drift.Live}})
	}
}

func tally(counts api.Counts) string {
	s := fmt.Sprintf("%d/%d running", counts.Running, counts.Desired)
	if counts.Pending > 0 {
		s += fmt.Sprintf(", %d pending", counts.Pending)
	}
	return s
}

func (t *table) pin(pin api.Pin) {
	for _, container := range slices.Sorted(maps.Keys(pin.Images)) {
		t.fact("image", container+"="+pin.Images[container])
	}
	t.fact("made", When(pin.CreatedAt)+" by "+pin.Actor)
	t.fact("run", pin.RunID)
}

// Pins prints a service's history.
func (p *Printer) Pins(pins []api.Pin) {
	t := newTable("PIN", "STATUS", "REVISION", "IMAGES", "BY", "MADE", "RUN")
	t.spare = []string{"RUN", "BY"}
	for _, pin := range pins {
		t.add(pin.ID, pinStatus(pin), pin.Revision, images(pin.Images), pin.Actor, When(pin.CreatedAt), pin.RunID)
	}
	p.list(t, "No pins.")
}

// Pin prints one pin, and how it differs from the pin whose id is against, unless that is 0.
func (p *Printer) Pin(detail api.PinDetail, against int64) {
	p.Linef("Pin %d of %s: %s", detail.Pin.ID, strong.of(short(detail.Pin.Address)), pinStatus(detail.Pin))
	facts := table{indent: "  "}
	facts.fact("revision", detail.Pin.Revision)
	facts.pin(detail.Pin)
	p.table(&facts)
	if against == 0 {
		return
	}
	other := "pin " + strconv.FormatInt(against, 10)
	p.Blank()
	if len(detail.Changes) == 0 {
		p.Linef("Its definition equals that of %s.", other)
		return
	}
	p.Linef("%s", strong.of("From "+other+" to this one:"))
	for _, change := range detail.Changes {
		p.fields([]api.Field{{Path: change.Path, Before: change.Before, After: change.After}})
	}
}

func pinStatus(pin api.Pin) Text {
	if pin.Current {
		return good.bold().of("current")
	}
	return state(pin.Status)
}

// Imported prints what an import took and what it could not.
func (p *Printer) Imported(result api.ImportResult, dryRun bool) {
	for _, address := range result.Imported {
		p.Linef("%s %s", good.of("+"), address)
	}
	if count := Count(len(result.Imported), "resource"); dryRun {
		p.Linef("Would import %s. Nothing was stored.", count)
	} else {
		p.Linef("Imported %s. The spec is at version %d; \"pinion spec\" prints it, to replace your copy.", count, result.SpecVersion)
	}
	p.findings(caution.bold().of("Skipped"), result.Skipped)
}

// Forgotten prints what a stack gave up.
func (p *Printer) Forgotten(result api.ForgetResult) {
	for _, address := range result.Forgotten {
		p.Linef("%s %s", caution.of("-"), address)
	}
	p.Linef("Forgot %s. The spec is at version %d; drop the same entries from your copy.",
		Count(len(result.Forgotten), "resource"), result.SpecVersion)
}
