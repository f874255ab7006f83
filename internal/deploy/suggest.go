package deploy

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("_", "", "-", "")

// Nearest is the choice that a wrong name most likely meant, or "" if none is close.
// Letter case, hyphens and underscores do not count, so desired_count finds desiredCount.
func Nearest[T ~string](wrong T, choices iter.Seq[T]) T {
	const longestTypo = 100
	if len(wrong) > longestTypo {
		return ""
	}
	fold := func(name T) string { return separators.Replace(strings.ToLower(string(name))) }
	typed := fold(wrong)
	best, least := T(""), max(2, len(typed)/3)
	for choice := range choices {
		folded := fold(choice)
		if len(folded) > len(typed)+least {
			continue
		}
		distance := levenshtein.ComputeDistance(typed, folded)
		if distance < len(typed) && (distance < least || distance == least && (best == "" || choice < best)) {
			best, least = choice, distance
		}
	}
	return best
}

// Choices tells someone who gave a wrong name what there is to choose from.
func Choices[T ~string](wrong T, names []T) string {
	if len(names) == 0 {
		return "there are none"
	}
	choices := "there is " + Listing(names)
	if nearest := Nearest(wrong, slices.Values(names)); nearest != "" {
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
