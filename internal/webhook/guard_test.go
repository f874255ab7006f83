package webhook

import (
	"strings"
	"testing"
)

// These tests call the guards as functions. Nothing here opens a connection.

func TestAddressGuards(t *testing.T) {
	for name, test := range map[string]struct{ host, refusedAs string }{
		"public":                  {"192.0.2.10", ""},
		"private":                 {"10.0.0.8", ""},
		"loopback":                {"127.0.0.1", ""},
		"private IPv6":            {"[fd12::1]", ""},
		"instance metadata":       {"169.254.169.254", "link-local"},
		"task credentials":        {"169.254.170.2", "link-local"},
		"IPv4 written as IPv6":    {"[::ffff:169.254.169.254]", "link-local"},
		"link-local IPv6":         {"[fe80::1]", "link-local"},
		"IPv6 metadata":           {"[fd00:ec2::254]", "metadata"},
		"IPv6 metadata with zone": {"[fd00:ec2::254%25eth0]", "metadata"},
		"unspecified":             {"0.0.0.0", "unspecified"},
		"unspecified IPv6":        {"[::]", "unspecified"},
		"multicast":               {"224.0.0.1", "multicast"},
	} {
		t.Run(name, func(t *testing.T) {
			for guard, err := range map[string]error{
				"CheckURL":  CheckURL("http://" + test.host + "/hook"),
				"guardDial": guardDial("tcp", test.host+":80", nil),
			} {
				if (err != nil) != (test.refusedAs != "") || (err != nil && !strings.Contains(err.Error(), test.refusedAs)) {
					t.Errorf("%s gave %v, want refusal %q", guard, err, test.refusedAs)
				}
			}
		})
	}
}

func TestCheckURLForm(t *testing.T) {
	for name, test := range map[string]struct {
		url string
		ok  bool
	}{
		"a name":         {"https://hooks.example.com/s3cret?k=s3cret", true},
		"empty":          {"", false},
		"no scheme":      {"hooks.example.com/s3cret", false},
		"another scheme": {"ftp://hooks.example.com/s3cret", false},
		"no host":        {"https://:443/s3cret", false},
		"a bad escape":   {"https://hooks.example.com/s3cret%zz", false},
	} {
		t.Run(name, func(t *testing.T) {
			err := CheckURL(test.url)
			if (err == nil) != test.ok || (err != nil && strings.Contains(err.Error(), "s3cret")) {
				t.Errorf("got %v", err)
			}
		})
	}
}
