package dashboard

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestDiffLines(t *testing.T) {
	for name, test := range map[string]struct {
		before, after string
		want          [][]diffLine
	}{
		"the same text":     {before: "a\nb\n", after: "a\nb\n"},
		"only line endings": {before: "a\r\nb", after: "a\nb\n"},
		"a changed line": {"a\nb\nc\n", "a\nB\nc\n", [][]diffLine{
			{{1, 1, "a"}, {2, 0, "b"}, {0, 2, "B"}, {3, 3, "c"}},
		}},
		"changes far apart": {"1\n2\n3\n4\n5\n6\n7\n8\n9\n", "0\n1\n2\n3\n4\n5\n6\n7\n8\n", [][]diffLine{
			{{0, 1, "0"}, {1, 2, "1"}, {2, 3, "2"}, {3, 4, "3"}},
			{{6, 7, "6"}, {7, 8, "7"}, {8, 9, "8"}, {9, 0, "9"}},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := diffLines(test.before, test.after)
			if diff := cmp.Diff(test.want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestDiffNumbersPointAtTheirLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		before, after := []string{"top"}, []string{"top"}
		for range 60 {
			line, fate := strconv.Itoa(random.IntN(20)), random.IntN(15)
			if fate != 0 {
				before = append(before, line)
			}
			if fate != 1 {
				after = append(after, line)
			}
		}
		hunks, err := diffLines(strings.Join(before, "\n"), strings.Join(after, "\n"))
		if err != nil {
			t.Fatal(err)
		}
		for _, hunk := range hunks {
			for _, line := range hunk {
				if line.Before > 0 && before[line.Before-1] != line.Text || line.After > 0 && after[line.After-1] != line.Text {
					t.Fatalf("%+v is misnumbered, from %v to %v", line, before, after)
				}
			}
		}
	}
}
