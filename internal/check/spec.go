package check

import (
	"slices"

	"github.com/pinionhq/pinion/internal/deploy"
	"github.com/pinionhq/pinion/internal/doc"
)

// Spec runs every check on a spec, and addresses the findings.
func Spec(spec deploy.Spec) Report {
	var report Report
	for _, request := range spec.CapacityProviders {
		report.add(CapacityProvider(request).At(deploy.KindCapacityProvider.At(request.Get("name").Text())))
	}
	for _, request := range spec.Clusters {
		report.add(Cluster(request).At(deploy.KindCluster.At(request.Get("clusterName").Text())))
	}
	families := map[string]doc.Value{}
	for _, definition := range spec.TaskDefinitions {
		family := definition.Get("family").Text()
		families[family] = definition
		report.add(TaskDefinition(definition).At(deploy.KindTaskDefinition.At(family)))
	}
	for _, service := range spec.Services {
		if service.Options.Manage == deploy.ManageTaskDefinition {
			continue
		}
		// A reference to one revision finds nothing here: only AWS knows its content.
		definition := families[deploy.NameOf(service.Request.Get("taskDefinition").Text())]
		report.add(declaredService(service, definition).At(service.Address()))
		report.add(AutoScaling(service.AutoScaling, service.Request).At(service.Address().As(deploy.KindAutoScaling)))
	}
	return report
}

// declaredService is Service, allowing for the fields that the spec leaves to others.
func declaredService(service deploy.ServiceSpec, definition doc.Value) Report {
	leftToOthers := slices.Clone(service.Options.Ignore)
	if service.AutoScaling.Exists() {
		leftToOthers = append(leftToOthers, "desiredCount")
	}
	found := Service(service.Request, definition)
	report := Report{Warnings: found.Warnings}
	for _, problem := range found.Problems {
		switch {
		case slices.Contains(leftToOthers, problem.Path) && !service.Request.Get(problem.Path).Exists():
		case slices.Contains(leftToOthers, "desiredCount") && problem.Code == CodeRolloutWouldStall:
			// The count at the time of a rollout may be another.
			report.Warnings = append(report.Warnings, problem)
		default:
			report.Problems = append(report.Problems, problem)
		}
	}
	return report
}
