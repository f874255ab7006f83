package httpapi

import "time"

// each converts a list. The result is never nil, so it is sent as [].
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// retyped converts between kinds of string. Nil, which often means "all", stays nil.
func retyped[To, From ~string](items []From) []To {
	if items == nil {
		return nil
	}
	return each(items, func(item From) To { return To(item) })
}

func optionalTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
