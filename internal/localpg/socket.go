package localpg

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	superuser = "pinion"
	// port only names the socket.
	port       = "5432"
	socketName = ".s.PGSQL." + port
	// maxSocketPath is macOS's limit, a little below Linux's.
	maxSocketPath = 103
)

// URLOf is the URL of the Postgres that another process is running under dir.
func URLOf(dir string) (string, error) {
	home, err := homeOf(dir)
	if err != nil {
		return "", err
	}
	notRunning := func(err error) error {
		return fmt.Errorf("no private Postgres answers in %s (%w); "+
			"start the server, and run this as the same user with the same PINION_DATA_DIR", dir, err)
	}
	if _, err := os.Stat(filepath.Join(home, socketName)); err != nil {
		return "", notRunning(err)
	}
	host, err := socketDir(home)
	if err != nil {
		return "", err
	}
	conn, err := new(net.Dialer).DialContext(context.Background(), "unix", filepath.Join(host, socketName))
	if err != nil {
		return "", notRunning(err)
	}
	_ = conn.Close()
	return socketURL(home)
}

func socketURL(home string) (string, error) {
	host, err := socketDir(home)
	if err != nil {
		return "", err
	}
	query := url.Values{"host": {host}, "port": {port}, "user": {superuser}, "sslmode": {"disable"}}
	// Postgres's URLs do not read + as a space.
	return "postgres:///postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20"), nil
}

// socketDir is a path to the home that clients can use: the home itself or, if
// that is too long for a socket or would read as a list of hosts, a link to it.
func socketDir(home string) (string, error) {
	if len(filepath.Join(home, socketName)) <= maxSocketPath && !strings.Contains(home, ",") {
		return home, nil
	}
	link := linkTo(home)
	links := filepath.Dir(link)
	if err := os.MkdirAll(links, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(links)
	if err != nil {
		return "", err
	}
	if info.Mode().Perm() != 0o700 || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s is not private to this user; remove it, or set PINION_DATA_DIR to a shorter path", links)
	}
	if err := os.Symlink(home, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}

// linkTo avoids TMPDIR, which can be long and differs between processes.
func linkTo(home string) string {
	sum := sha256.Sum256([]byte(home))
	return fmt.Sprintf("/tmp/pinion-%d/%x", os.Geteuid(), sum[:12])
}

func unlinkSocket(home string) {
	_ = os.Remove(linkTo(home)) // Most homes have no link.
}
