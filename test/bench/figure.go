package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

// figure is one measurement, of which less is better.
type figure struct {
	what string
	// unit formats a value.
	unit  string
	value float64
	// The floor is the least possible, and the reach the most that passes. Zero is none.
	floor, reach float64
	// terraform is its result for the same work.
	terraform string
}

const (
	count        = "%.0f"
	seconds      = "%.2f s"
	milliseconds = "%.1f ms"
	megabytes    = "%.0f MB"
	percent      = "%.1f%%"
	times        = "%.2f ×"
)

func (f figure) missed() bool { return f.reach > 0 && f.value > f.reach }

func (f figure) cells() []string {
	bound := func(value float64) string {
		if value == 0 {
			return ""
		}
		return fmt.Sprintf(f.unit, value)
	}
	var verdict string
	if f.missed() {
		verdict = "MISSED"
	} else if f.reach > 0 {
		verdict = "met"
	}
	return []string{f.what, fmt.Sprintf(f.unit, f.value), bound(f.floor), bound(f.reach), verdict, f.terraform}
}

func printFigures(w io.Writer, figures []figure) error {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s/%s, %d cores, %s\n\nWork\tPinion\tFloor\tReach\t\tTerraform\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, f := range figures {
		fmt.Fprintln(&text, strings.Join(f.cells(), "\t"))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}

// quantile is the least sample that the given share of them does not exceed.
func quantile[T cmp.Ordered](samples []T, share float64) T {
	return slices.Sorted(slices.Values(samples))[int(math.Ceil(share*float64(len(samples))))-1]
}
