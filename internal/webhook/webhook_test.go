package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pinionhq/pinion/internal/doc"
)

const secretPath = "/services/s3cret?key=s3cret"

var message = Message{
	ID:    "msg_1",
	Event: "run.failed",
	At:    time.Date(2026, 1, 5, 10, 0, 0, 0, time.FixedZone("CET", 3600)),
	Text:  "web failed: <!channel> & *more*",
	Data:  json.RawMessage(`{"stack": "prod"}`),
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func wantFailure(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want an error with %q and no secret", err, want)
	}
}

func TestSendSignsEachFormat(t *testing.T) {
	for format, want := range map[string]string{
		FormatJSON:  `{"type": "run.failed", "timestamp": "2026-01-05T09:00:00Z", "data": {"stack": "prod"}}`,
		FormatSlack: `{"text": "web failed: &lt;!channel&gt; &amp; *more*", "mrkdwn": false}`,
	} {
		t.Run(format, func(t *testing.T) {
			secret := NewSecret()
			verifier, err := standardwebhooks.NewWebhook(secret)
			if err != nil {
				t.Fatal(err)
			}
			bodies := make(chan string, 1)
			server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
				body, err := io.ReadAll(r.Body)
				if err := errors.Join(err, verifier.Verify(body, r.Header)); err != nil {
					t.Error(err)
				}
				user, password, _ := r.BasicAuth()
				got := []string{r.RequestURI, r.Header.Get("Webhook-Id"), user, password}
				if diff := cmp.Diff([]string{secretPath, message.ID, "ci", "pass"}, got); diff != "" {
					t.Error(diff)
				}
				bodies <- string(body)
			})
			url := "http://ci:pass@" + server.Listener.Addr().String() + secretPath
			if err := NewSender().Send(t.Context(), url, secret, format, message); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(doc.MustParse(want).Raw(), doc.MustParse(<-bodies).Raw()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFailuresKeepTheURLSecret(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"an error that quotes the path": {
			func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.RequestURI, http.StatusNotFound) },
			"answered 404 Not Found",
		},
		"a redirect": {
			func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/moved" {
					http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
				}
			},
			"redirects are not followed",
		},
		"an echo that is not HTTP": {
			func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
					_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\n\r\n", r.RequestURI)
					_ = conn.Close()
				}
			},
			"no valid HTTP answer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := serve(t, test.handler).URL + secretPath
			wantFailure(t, NewSender().Send(t.Context(), url, NewSecret(), FormatJSON, message), test.want)
		})
	}
}

func TestSendEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	defer close(returned)
	server := serve(t, func(http.ResponseWriter, *http.Request) {
		cancel()
		<-returned
	})
	wantFailure(t, NewSender().Send(ctx, server.URL+secretPath, NewSecret(), FormatJSON, message), "canceled")
}

func TestNothingIsSent(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") }).URL + secretPath
	refuseAll := newSender(func(_, address string, _ syscall.RawConn) error { return errors.New("guarded " + address) })
	for name, test := range map[string]struct {
		sender               *Sender
		secret, format, want string
	}{
		"the guard refuses": {refuseAll, NewSecret(), FormatJSON, "guarded 127.0.0.1:"},
		"an unknown format": {NewSender(), NewSecret(), "xml", "not a webhook format"},
		"no secret":         {NewSender(), "", FormatJSON, "signing secret"},
	} {
		t.Run(name, func(t *testing.T) {
			wantFailure(t, test.sender.Send(t.Context(), url, test.secret, test.format, message), test.want)
		})
	}
}
