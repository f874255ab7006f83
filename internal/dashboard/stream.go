package dashboard

import (
	"context"
	"io"
	"net/http"

	"github.com/pinionhq/pinion/api"
)

// streamRun relays the API's event stream, since an EventSource cannot send a bearer token.
func streamRun(v *visit) error {
	params := api.ListRunEventsParams{LastEventID: optional(v.r.Header.Get("Last-Event-ID"))}
	response, err := v.api.ListRunEvents(v.ctx(), v.r.PathValue("id"), &params, acceptEventStream)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()

	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no")
	out := flushingWriter{v.w}
	// However the stream breaks, the browser reconnects.
	_, _ = io.WriteString(out, "retry: 2000\n\n")
	_, _ = io.Copy(out, response.Body)
	return nil
}

func acceptEventStream(_ context.Context, request *http.Request) error {
	request.Header.Set("Accept", "text/event-stream")
	return nil
}

type flushingWriter struct{ w http.ResponseWriter }

func (f flushingWriter) Write(data []byte) (int, error) {
	n, err := f.w.Write(data)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}
