package check

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// CPUUnits reads a task's cpu, such as "256" or "0.25 vCPU", as CPU units.
func CPUUnits(text string) (int, bool) { return quantity(text, "vcpu") }

// MemoryMiB reads a task's memory, such as "512" or "2 GB", as MiB.
func MemoryMiB(text string) (int, bool) { return quantity(text, "gb") }

var quantityPattern = regexp.MustCompile(`^(\d*\.?\d+)\s*([a-z]*)$`)

// quantity reads a whole number, or a number of the large unit, which is 1024.
func quantity(text, largeUnit string) (int, bool) {
	match := quantityPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil || (match[2] != "" && match[2] != largeUnit) {
		return 0, false
	}
	amount, err := strconv.ParseFloat(match[1], 64)
	if match[2] == largeUnit {
		amount *= 1024
	}
	if err != nil || amount != math.Trunc(amount) || amount > math.MaxInt32 {
		return 0, false
	}
	return int(amount), true
}
