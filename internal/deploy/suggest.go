package deploy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("_", "", "-", "")

// Nearest is the name that a wrong one is most likely a typo of, or "" if none is close.
func Nearest[T ~string](wrong T, names []T) T {
	const longest = 300
	if len(wrong) > longest {
		return ""
	}
	fold := func(name T) string { return separators.Replace(strings.ToLower(string(name))) }
	nearest, least := T(""), len(wrong)/3+2
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(fold(wrong), fold(name)); distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}

// Choices tells someone who gave a wrong name what there is to choose from.
func Choices[T ~string](wrong T, names []T) string {
	if len(names) == 0 {
		return "there are none"
	}
	choices := "there is " + Listing(names)
	if nearest := Nearest(wrong, names); nearest != "" {
		choices += fmt.Sprintf("; did you mean %q?", nearest)
	}
	return choices
}

// Listing names things in order, and only counts those past the first twenty.
func Listing[T ~string](things []T) string {
	const most = 20
	var names []string
	for _, thing := range slices.Compact(slices.Sorted(slices.Values(things))) {
		names = append(names, string(thing))
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}
