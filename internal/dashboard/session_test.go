package dashboard

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func cookieOf(t *testing.T, response *httptest.ResponseRecorder) *http.Cookie {
	t.Helper()
	cookie, err := http.ParseSetCookie(response.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatalf("the answer %d set no cookie: %v", response.Code, err)
	}
	return cookie
}

func TestSignInSetsAGuardedCookie(t *testing.T) {
	for name, test := range map[string]struct {
		target, forwarded string
		secure            bool
	}{
		"plain HTTP":         {target: "http://pinion.test/sign-in"},
		"TLS":                {target: "https://pinion.test/sign-in", secure: true},
		"behind a TLS proxy": {target: "http://pinion.test/sign-in", forwarded: "https", secure: true},
		"behind two proxies": {target: "http://pinion.test/sign-in", forwarded: "https, http", secure: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, nil)
			request := s.request("", http.MethodPost, test.target, url.Values{"token": {" viewer\n"}})
			request.Header.Set("X-Forwarded-Proto", test.forwarded)

			want := &http.Cookie{
				Name: cookieName, Value: "viewer", Path: "/", MaxAge: 12 * 60 * 60,
				HttpOnly: true, Secure: test.secure, SameSite: http.SameSiteLaxMode,
			}
			if diff := cmp.Diff(want, cookieOf(t, s.send(request)), cmpopts.IgnoreFields(http.Cookie{}, "Raw")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnyTokenSurvivesTheCookie(t *testing.T) {
	s := newSite(t, shop(""))
	cookie := cookieOf(t, s.post("", "/sign-in", url.Values{"token": {oddToken}}))
	if response := s.get(cookie.Value, "/"); response.Code != http.StatusOK {
		t.Errorf("the overview answered %d", response.Code)
	}
}

func TestAWrongTokenIsNeitherKeptNorEchoed(t *testing.T) {
	response := newSite(t, nil).post("", "/sign-in", url.Values{"token": {"almost-a-secret"}})
	if response.Code != http.StatusUnauthorized || !strings.Contains(response.Body.String(), "not accepted") {
		t.Errorf("answered %d: %s", response.Code, response.Body)
	}
	if response.Header().Get("Set-Cookie") != "" || strings.Contains(response.Body.String(), "almost-a-secret") {
		t.Error("the token came back")
	}
}

func TestSignInLeadsOnlyToThisSite(t *testing.T) {
	for name, test := range map[string]struct{ next, want string }{
		"a page":       {"/runs?only=failed", "/runs?only=failed"},
		"nothing":      {"", "/"},
		"another site": {"https://other.test/", "/"},
		"no scheme":    {"//other.test", "/"},
		"a backslash":  {`/\other.test`, "/"},
		"a tab":        {"/\t/other.test", "/"},
	} {
		t.Run(name, func(t *testing.T) {
			response := newSite(t, nil).post("", "/sign-in", url.Values{"token": {"viewer"}, "next": {test.next}})
			if got := response.Header().Get("Location"); got != test.want {
				t.Errorf("led to %q, want %q", got, test.want)
			}
		})
	}
}

func TestALapsedTokenIsDroppedAndThePageRemembered(t *testing.T) {
	response := newSite(t, nil).get("revoked", "/runs/7")
	if got := response.Header().Get("Location"); got != "/sign-in?next=%2Fruns%2F7" {
		t.Errorf("led to %q", got)
	}
	if cookieOf(t, response).MaxAge >= 0 {
		t.Error("the cookie was kept")
	}
}

func TestSignOutRemovesTheCookie(t *testing.T) {
	if cookie := cookieOf(t, newSite(t, nil).post("admin", "/sign-out", nil)); cookie.Value != "" || cookie.MaxAge >= 0 {
		t.Errorf("the cookie is %v", cookie)
	}
}

func TestASignInLinkWorksOnce(t *testing.T) {
	s := newSite(t, nil)
	path := s.SignInPath("admin")
	if strings.Contains(path, "admin") {
		t.Errorf("%s holds the token", path)
	}
	if got := cookieOf(t, s.get("", path)).Value; got != "admin" {
		t.Errorf("signed in with %q", got)
	}
	if again := s.get("", path); again.Code != http.StatusGone || again.Header().Get("Set-Cookie") != "" {
		t.Errorf("a second visitor got %d, %v", again.Code, again.Header())
	}
	if got := s.get("admin", path).Header().Get("Location"); got != "/" {
		t.Errorf("the first visitor, returning, was led to %q", got)
	}
}

func TestFormsFromOtherSitesDoNothing(t *testing.T) {
	for name, test := range map[string]struct {
		header, value string
		want          int
	}{
		"this site":                        {"Sec-Fetch-Site", "same-origin", http.StatusSeeOther},
		"another site":                     {"Sec-Fetch-Site", "cross-site", http.StatusForbidden},
		"a sibling subdomain":              {"Sec-Fetch-Site", "same-site", http.StatusForbidden},
		"this site, told by its origin":    {"Origin", "http://pinion.test", http.StatusSeeOther},
		"another site, told by its origin": {"Origin", "http://other.test", http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, nil)
			received := s.acceptRuns("POST /v1/stacks/prod/restarts")
			request := s.request("admin", http.MethodPost, "http://pinion.test/stacks/prod/services/shop/web/restart", nil)
			request.Header.Set(test.header, test.value)

			if got := s.send(request).Code; got != test.want {
				t.Errorf("answered %d, want %d", got, test.want)
			}
			if started := received.Body != ""; started != (test.want == http.StatusSeeOther) {
				t.Errorf("started a run: %t", started)
			}
		})
	}
}
