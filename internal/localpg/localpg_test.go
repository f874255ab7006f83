package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

const ownerVariable = "LOCALPG_TEST_OWNER_DIR"

// TestMain doubles as a process that owns a Postgres, for tests to kill.
func TestMain(m *testing.M) {
	dir := os.Getenv(ownerVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	server, err := Start(context.Background(), dir, ForTests())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(server.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func start(t *testing.T, dir string, options ...Option) *Server {
	t.Helper()
	server := must(Start(t.Context(), dir, options...))(t)
	t.Cleanup(func() { check(t, server.Stop()) })
	return server
}

func ask(ctx context.Context, url, query string) (answer string, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	err = conn.QueryRow(ctx, query).Scan(&answer)
	return answer, err
}

func writeNote(t *testing.T, url string) {
	t.Helper()
	conn := must(pgx.Connect(t.Context(), url))(t)
	must(conn.Exec(t.Context(), "CREATE TABLE notes AS SELECT 'kept' AS note"))(t)
	check(t, conn.Close(t.Context()))
}

func wantAnswer(t *testing.T, url, query, want string) {
	t.Helper()
	if got := must(ask(t.Context(), url, query))(t); got != want {
		t.Fatalf("%s gave %q, want %q", query, got, want)
	}
}

func wantNote(t *testing.T, url string) {
	t.Helper()
	wantAnswer(t, url, "SELECT note FROM notes", "kept")
}

func pidFile(dir string) string { return filepath.Join(dir, "postgres", "data", "postmaster.pid") }

func await(t *testing.T, condition func() bool) {
	for !condition() && pause(t.Context(), pollInterval) {
		continue
	}
}

func TestDataOutlivesTheServer(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{
		"a path with spaces":           "my data+",
		"a path with a comma":          "a,b",
		"a path too long for a socket": strings.Repeat("long", 40),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Like /root, the parent is closed to every other user.
			parent := must(os.MkdirTemp("", "pg"))(t) //nolint:usetesting // t.TempDir is too long for the cases that must fit a socket.
			t.Cleanup(func() { check(t, os.RemoveAll(parent)) })
			dir := filepath.Join(parent, folder)

			first := start(t, dir, ForTests())
			writeNote(t, first.URL())
			wantNote(t, must(URLOf(dir))(t))
			_, err := Start(t.Context(), dir)
			wantError(t, err, "another Pinion is using", dir)
			wantNote(t, first.URL())

			check(t, first.Stop())
			_, err = URLOf(dir)
			wantError(t, err, "no private Postgres answers")

			start(t, dir)
			wantNote(t, first.URL())
			wantAnswer(t, first.URL(), "SHOW listen_addresses", "")
			wantAnswer(t, first.URL(), "SHOW fsync", "on")
		})
	}
}

func TestPostgresIsRestartedWhenKilled(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := start(t, dir, ForTests())
	writeNote(t, server.URL())
	const startTime = "SELECT pg_postmaster_start_time()::text"
	before := must(ask(t.Context(), server.URL(), startTime))(t)

	check(t, syscall.Kill(must(firstNumber(pidFile(dir)))(t), syscall.SIGKILL))
	await(t, func() bool {
		after, err := ask(t.Context(), server.URL(), startTime)
		return err == nil && after != before
	})
	wantNote(t, server.URL())
}

func TestOwnerIsKilled(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]func(t *testing.T, owner *os.Process, dir string){
		"Postgres stops by itself": func(t *testing.T, owner *os.Process, dir string) {
			check(t, owner.Kill())
			await(t, func() bool {
				_, err := os.Stat(pidFile(dir))
				return os.IsNotExist(err)
			})
		},
		"the next starts at once": func(t *testing.T, owner *os.Process, _ string) {
			check(t, owner.Kill())
		},
		"Postgres is killed with it": func(t *testing.T, owner *os.Process, dir string) {
			check(t, owner.Signal(syscall.SIGSTOP))
			check(t, syscall.Kill(must(firstNumber(pidFile(dir)))(t), syscall.SIGKILL))
			check(t, owner.Kill())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			owner := exec.CommandContext(t.Context(), must(os.Executable())(t))
			owner.Env = append(os.Environ(), ownerVariable+"="+dir)
			owner.Stderr = os.Stderr
			must(owner.StdinPipe())(t)
			output := must(owner.StdoutPipe())(t)
			check(t, owner.Start())
			writeNote(t, strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n'))(t)))

			kill(t, owner.Process, dir)
			wantError(t, owner.Wait(), "killed")
			wantNote(t, start(t, dir, ForTests()).URL())
		})
	}
}

func plant(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestInterruptedFirstStartIsRedone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	plant(t, filepath.Join(dir, "postgres", "data.unfinished", "PG_VERSION"), "15\n")
	wantAnswer(t, start(t, dir, ForTests()).URL(), "SELECT current_user", superuser)
}

func TestUnusableDataIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ file, text, want string }{
		"another major version": {"PG_VERSION", "99\n", "install Postgres 99"},
		"no version file":       {"base", "rows", "restore it from a backup"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "postgres", "data", test.file)
			plant(t, path, test.text)
			for range 2 { // A failed start frees the folder for the next.
				_, err := Start(t.Context(), dir)
				wantError(t, err, test.want, "untouched")
			}
			if got := string(must(os.ReadFile(path))(t)); got != test.text {
				t.Errorf("the data now reads %q", got)
			}
		})
	}
}

func TestFailedStartQuotesPostgres(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, start(t, dir, ForTests()).Stop())
	plant(t, filepath.Join(dir, "postgres", "data", "postgresql.conf"), "no_such_setting = 1\n")
	_, err := Start(t.Context(), dir)
	wantError(t, err, "start Postgres", "no_such_setting")
}

func TestBinVariableWithoutBinaries(t *testing.T) {
	t.Setenv(binVariable, t.TempDir())
	_, err := Start(t.Context(), t.TempDir())
	wantError(t, err, binVariable, "no working initdb")
}

func TestChoose(t *testing.T) {
	several := []installation{{"/15", 15}, {"/17", 17}, {"/16", 16}}
	for name, test := range map[string]struct {
		found         []installation
		major         int
		want, wantErr string
	}{
		"new data gets the newest":     {found: several, want: "/17"},
		"old data gets its own":        {found: several, major: 16, want: "/16"},
		"the data's version is gone":   {found: several, major: 14, wantErr: "found: 17 in /17, 16 in /16, 15 in /15"},
		"nothing is installed":         {wantErr: "apt-get install postgresql"},
		"what is installed is too old": {found: []installation{{"/9", 9}}, wantErr: "13 or newer"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := choose(test.found, test.major)
			if test.wantErr != "" {
				wantError(t, err, test.wantErr)
			} else if err != nil || got.dir != test.want {
				t.Errorf("got %v, %v; want %s", got, err, test.want)
			}
		})
	}
}

func TestDefaultDirFollowsXDG(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "/srv/data")
	if got := must(DefaultDir())(t); got != "/srv/data/pinion" {
		t.Errorf("got %s", got)
	}
}
