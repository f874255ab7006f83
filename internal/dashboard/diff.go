package dashboard

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// diffLine is one line of a diff. Before and After are its numbers in each text, 0 where it is absent.
type diffLine struct {
	Before, After int
	Text          string
}

func (l diffLine) change() string {
	switch {
	case l.Before == 0:
		return "added"
	case l.After == 0:
		return "removed"
	default:
		return "kept"
	}
}

// diffLines gives each run of changed lines with its context. A change of line endings is no change.
func diffLines(before, after string) ([][]diffLine, error) {
	before, after = evenLines(before), evenLines(after)
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		return nil, err
	}
	hunks := make([][]diffLine, len(unified.Hunks))
	shift := 0 // Lines added, less lines removed, so far.
	for i, hunk := range unified.Hunks {
		next := hunk.FromLine
		for _, line := range hunk.Lines {
			numbered := diffLine{Before: next, After: next + shift, Text: strings.TrimSuffix(line.Content, "\n")}
			switch line.Kind {
			case udiff.Insert:
				numbered.Before = 0
				shift++
			case udiff.Delete:
				numbered.After = 0
				shift--
				next++
			case udiff.Equal:
				next++
			}
			hunks[i] = append(hunks[i], numbered)
		}
	}
	return hunks, nil
}

// evenLines ends every line with one line feed.
func evenLines(text string) string {
	return strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n") + "\n"
}
