package webhook

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"syscall"
)

var errMalformedURL = errors.New("the webhook's URL must be like https://hooks.example.com/pinion")

// CheckURL refuses a URL that a webhook may not have. It resolves no names: the
// addresses behind a name are checked each time that it is dialled.
func CheckURL(raw string) error {
	parsed, err := url.Parse(raw)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return errMalformedURL
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return checkAddress(address)
	}
	return nil
}

// guardDial runs after DNS and before each connection, so a name cannot lead
// where an address may not.
func guardDial(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return checkAddress(target.Addr())
}

// metadataIPv6 holds AWS's instance metadata and credential services. Unlike
// their IPv4 addresses, these are not link-local.
var metadataIPv6 = netip.MustParsePrefix("fd00:ec2::/32")

// checkAddress allows private and loopback addresses, where teams' own receivers live.
func checkAddress(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	var kind string
	switch {
	case address.IsLinkLocalUnicast():
		kind = "a link-local"
	case metadataIPv6.Contains(address):
		kind = "an instance metadata"
	case address.IsUnspecified():
		kind = "an unspecified"
	case address.IsMulticast():
		kind = "a multicast"
	default:
		return nil
	}
	return fmt.Errorf("%s is %s address, which webhooks may not reach", address, kind)
}
