package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pinionhq/pinion/api"
)

// script is a server that gives its answers in turn, and then repeats the last.
type script struct {
	*Client
	mu    sync.Mutex
	heard []string
	notes int
}

func newScript(t *testing.T, answers ...http.HandlerFunc) *script {
	t.Helper()
	s := &script{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		answer := answers[min(len(s.heard), len(answers)-1)]
		s.heard = append(s.heard, r.URL.RawQuery+r.Header.Get("Idempotency-Key")+r.Header.Get("Last-Event-ID")+string(body))
		s.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer secret" {
			t.Errorf("%s carries no token", r.URL)
		}
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	var err error
	s.Client, err = New(Config{
		URL: server.URL, Token: "secret", OnRetry: func(error) { s.notes++ },
		Patience: Patience{Pause: time.Millisecond, Read: time.Minute, Start: time.Minute, Follow: time.Minute},
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// expect checks each request's query, idempotency key, last event and body, run together.
func (s *script) expect(t *testing.T, requests ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if diff := cmp.Diff(requests, s.heard); diff != "" {
		t.Error(diff)
	}
}

func says(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func streams(messages string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", eventStream)
		_, _ = io.WriteString(w, messages)
	}
}

func hangsUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

var badGateway = says(http.StatusBadGateway, "<html>")

func TestARequestWithAKeyIsRepeatedWhole(t *testing.T) {
	s := newScript(t, hangsUp, badGateway, says(http.StatusAccepted, `{"id": "r1"}`))
	run, err := Decode[api.Run](s.Deploy(t.Context(), "prod", &api.DeployParams{IdempotencyKey: new("k")}, api.DeployRequest{Image: "a:1"}))
	if err != nil || run.ID != "r1" || s.notes != 1 {
		t.Errorf("got %+v, %v, after %d notes", run, err, s.notes)
	}
	const request = `k{"image":"a:1"}`
	s.expect(t, request, request, request)
}

func TestAWriteWithNoKeyIsSentOnce(t *testing.T) {
	s := newScript(t, badGateway, says(http.StatusOK, "{}"))
	if err := Done(s.ApproveRun(t.Context(), "r1")); !IsOutage(err) {
		t.Errorf("got %v", err)
	}
	s.expect(t, "")
}

func TestARefusalIsNotRepeated(t *testing.T) {
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		want   string
	}{
		"Pinion's":           {says(http.StatusForbidden, `{"code": "forbidden", "detail": "ask an admin"}`), "ask an admin"},
		"AWS's":              {says(http.StatusBadGateway, `{"code": "aws_denied", "detail": "AWS said no"}`), "AWS said no"},
		"some other program": {says(http.StatusNotFound, "<html>"), "answered 404 Not Found"},
		"a redirect":         {http.RedirectHandler("/login", http.StatusFound).ServeHTTP, "points to /login; check PINION_URL"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, test.answer, says(http.StatusOK, "{}"))
			if err := Done(s.GetCaller(t.Context())); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v", err)
			}
			s.expect(t, "")
		})
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	s := newScript(t, says(http.StatusOK, `{"after": 9007199254740993}`))
	field, err := Decode[api.Field](s.GetPlan(t.Context(), "p1"))
	if err != nil || field.After != json.Number("9007199254740993") {
		t.Errorf("got %v, %v", field.After, err)
	}
}

func TestListFollowsCursorsToItsLimit(t *testing.T) {
	for limit, want := range map[uint]struct {
		items    []int
		requests []string
	}{
		0: {[]int{1, 2, 3, 4}, []string{"limit=1000", "limit=1000&cursor=a", "limit=1000&cursor=b"}},
		3: {[]int{1, 2, 3}, []string{"limit=3", "limit=1&cursor=a"}},
	} {
		t.Run(fmt.Sprint("limit ", limit), func(t *testing.T) {
			s := newScript(t,
				says(http.StatusOK, `{"items": [1, 2], "nextCursor": "a"}`),
				says(http.StatusOK, `{"items": [3], "nextCursor": "b"}`),
				says(http.StatusOK, `{"items": [4]}`))
			items, err := List[int](limit, func(size *int, cursor *string) (*http.Response, error) {
				return s.ListStacks(t.Context(), &api.ListStacksParams{Limit: size, Cursor: cursor})
			})
			if diff := cmp.Diff(want.items, items); err != nil || diff != "" {
				t.Error(err, diff)
			}
			s.expect(t, want.requests...)
		})
	}
}

func TestFollowResumesAfterARestart(t *testing.T) {
	s := newScript(t,
		streams(": hello\n\ndata: {\"id\": 1}\n\ndata: {\"id\": 2, \"mess"),
		badGateway,
		streams("data: {\"id\": 2}\n\nevent: added-later\ndata: ?\n\nevent: end\ndata: {\"status\": \"succeeded\"}\n\n"))
	var events []int64
	run, err := s.Follow(t.Context(), "r1", func(event api.Event) { events = append(events, event.ID) })
	if diff := cmp.Diff([]int64{1, 2}, events); err != nil || run.Status != api.RunStatusSucceeded || diff != "" {
		t.Errorf("got %+v, %v: %s", run, err, diff)
	}
	s.expect(t, "", "1", "1")
}

func TestFollowGivesUp(t *testing.T) {
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		outage bool
	}{
		"when the server stays away": {badGateway, true},
		"on what is no stream":       {says(http.StatusOK, "<html>"), false},
		"on an end that is no run":   {streams("event: end\ndata: ?\n\n"), false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, test.answer)
			s.config.Patience.Follow = time.Nanosecond
			_, err := s.Follow(t.Context(), "r1", func(api.Event) {})
			if IsOutage(err) != test.outage || errors.Is(err, ErrUnreadable) == test.outage {
				t.Errorf("got %v", err)
			}
		})
	}
}
