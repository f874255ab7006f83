package dashboard

const rowsPerPage = 100

// position says which part of a long list a page shows.
type position struct {
	// Page, First and Last count from 1.
	Page, First, Last, Total int
}

// pageOf cuts one page from a list that was sorted here. A page past the end gives the last.
func pageOf[T any](items []T, page int) ([]T, position) {
	pages := (len(items) + rowsPerPage - 1) / rowsPerPage
	page = max(min(page, pages), 1)
	start := (page - 1) * rowsPerPage
	end := min(start+rowsPerPage, len(items))
	return items[start:end], position{Page: page, First: start + 1, Last: end, Total: len(items)}
}
