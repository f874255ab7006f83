package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pinionhq/pinion/api"
	"github.com/pinionhq/pinion/internal/spec"
)

// server keeps as much of the API's state as Seed relies on.
type server struct {
	mu     sync.Mutex
	specs  map[string][]string
	runs   map[string]api.Run // by id, which is the stack and the idempotency key
	tokens []api.Token
	// history has a line for each run, as it is first accepted.
	history []string
	writes  int
	// failAt is the write to refuse, counted from 1.
	failAt int
}

func newServer(t *testing.T) (*server, Config) {
	t.Helper()
	s := &server{specs: map[string][]string{}, runs: map[string]api.Run{}}
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) (int, any){
		"GET /v1/stacks/{stack}":         s.getStack,
		"PUT /v1/stacks/{stack}":         func(*http.Request) (int, any) { return http.StatusOK, api.Stack{} },
		"PUT /v1/stacks/{stack}/spec":    s.putSpec,
		"POST /v1/stacks/{stack}/plans":  func(*http.Request) (int, any) { return http.StatusCreated, api.Plan{} },
		"POST /v1/stacks/{stack}/{kind}": s.accept,
		"GET /v1/runs/{id}/result":       s.result,
		"GET /v1/tokens":                 func(*http.Request) (int, any) { return http.StatusOK, api.TokenList{Items: s.tokens} },
		"POST /v1/tokens":                s.createToken,
		"DELETE /v1/tokens/{id}":         s.revokeToken,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			status, body := http.StatusServiceUnavailable, any(api.Problem{Detail: "the server is stopping"})
			if r.Method == http.MethodGet {
				status, body = answer(r)
			} else if s.writes++; s.writes != s.failAt {
				status, body = answer(r)
			}
			if body != nil {
				w.Header().Set("Content-Type", "application/json")
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	listening := httptest.NewServer(mux)
	t.Cleanup(listening.Close)
	return s, Config{URL: listening.URL, Token: "admin", Outsider: func(_, _, _ string) error { return nil }}
}

func (s *server) getStack(r *http.Request) (int, any) {
	if versions := len(s.specs[r.PathValue("stack")]); versions > 0 {
		return http.StatusOK, api.Stack{SpecVersion: versions}
	}
	return http.StatusNotFound, api.Problem{Status: http.StatusNotFound}
}

func (s *server) putSpec(r *http.Request) (int, any) {
	source, _ := io.ReadAll(r.Body)
	s.specs[r.PathValue("stack")] = append(s.specs[r.PathValue("stack")], string(source))
	return http.StatusOK, api.SpecVersion{}
}

func (s *server) accept(r *http.Request) (int, any) {
	id := r.PathValue("stack") + "." + r.Header.Get("Idempotency-Key")
	if _, seen := s.runs[id]; !seen {
		var request api.DeployRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		run := api.Run{ID: id, Status: api.RunStatusSucceeded}
		if strings.Contains(request.Image, "crash") {
			run.Status = api.RunStatusFailed
		}
		s.runs[id] = run
		s.history = append(s.history, fmt.Sprint(r.URL.Path, r.Header["Authorization"], request.Image, request.FromRun))
	}
	return http.StatusAccepted, s.runs[id]
}

func (s *server) result(r *http.Request) (int, any) {
	run := s.runs[r.PathValue("id")]
	if run.Status != api.RunStatusSucceeded {
		return http.StatusConflict, api.Problem{Detail: "the run " + string(run.Status), Run: &run}
	}
	return http.StatusOK, run
}

func (s *server) createToken(*http.Request) (int, any) {
	token := api.Token{ID: strconv.Itoa(len(s.tokens)), Name: ciTokenName, Token: "ci"}
	s.tokens = append(s.tokens, token)
	return http.StatusCreated, token
}

func (s *server) revokeToken(r *http.Request) (int, any) {
	i, _ := strconv.Atoi(r.PathValue("id"))
	s.tokens[i].RevokedAt = time.Now()
	return http.StatusNoContent, nil
}

func mustSeed(t *testing.T, config Config) {
	t.Helper()
	if err := Seed(t.Context(), config); err != nil {
		t.Fatal(err)
	}
}

func TestEachSampleSpecIsValidAndNew(t *testing.T) {
	s, config := newServer(t)
	mustSeed(t, config)
	if got := len(s.specs[prod.name]); got != pendingSpec {
		t.Fatalf("prod has %d versions", got)
	}
	previous := s.specs[staging.name][0]
	for i, source := range s.specs[prod.name] {
		if problems, _, err := spec.Validate([]byte(source)); err != nil || len(problems) > 0 {
			t.Errorf("version %d: %v %v", i+1, err, problems)
		}
		if source == previous || strings.Contains(source, staging.region) {
			t.Errorf("version %d changes nothing, or names another Region:\n%s", i+1, source)
		}
		if !strings.Contains(source, webImage+":") || !strings.Contains(source, backendImage+":") {
			t.Errorf("version %d does not run the images that are released", i+1)
		}
		previous = source
	}
}

func TestASeededServerIsLeftAlone(t *testing.T) {
	s, config := newServer(t)
	mustSeed(t, config)
	writes := s.writes
	config.Outsider = func(_, _, _ string) error { return errors.New("drift was made again") }
	mustSeed(t, config)
	if s.writes != writes {
		t.Errorf("the second call made %d writes", s.writes-writes)
	}
}

func TestAnInterruptedSeedGoesOn(t *testing.T) {
	whole, config := newServer(t)
	mustSeed(t, config)
	for write := 1; write <= whole.writes; write++ {
		s, config := newServer(t)
		s.failAt = write
		if err := Seed(t.Context(), config); err == nil || !strings.HasSuffix(err.Error(), ": the server is stopping") {
			t.Fatalf("with write %d refused: %v", write, err)
		}
		mustSeed(t, config)
		if diff := cmp.Diff(whole.history, s.history) + cmp.Diff(whole.specs, s.specs); diff != "" {
			t.Errorf("with write %d refused: %s", write, diff)
		}
		for _, token := range s.tokens {
			if token.RevokedAt.IsZero() {
				t.Errorf("with write %d refused, token %s stays valid", write, token.ID)
			}
		}
	}
}

func TestARunThatEndsOtherwiseStopsTheSeed(t *testing.T) {
	for name, test := range map[string]struct {
		run  api.Run
		want string
	}{
		"an apply fails":             {api.Run{ID: "prod.demo-spec-1", Status: api.RunStatusFailed}, "create prod: the run failed"},
		"the broken image goes live": {api.Run{ID: "prod.demo-51d8f36a", Status: api.RunStatusSucceeded}, "should have failed"},
	} {
		t.Run(name, func(t *testing.T) {
			s, config := newServer(t)
			s.runs[test.run.ID] = test.run
			if err := Seed(t.Context(), config); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
