package localpg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

var settings = []string{
	"listen_addresses=",
	// Relative to the data, so that a long path to the home does not matter.
	"unix_socket_directories=..",
	"port=" + port,
	"logging_collector=off",
	"log_checkpoints=off",
	// Statements and rows can hold environment values.
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
}

var testSettings = []string{"fsync=off", "full_page_writes=off", "max_connections=1000"}

// command prepares a Postgres program to work on one directory of the home.
func (s *Server) command(ctx context.Context, home *os.File, program, data string) *exec.Cmd {
	reach := s.folder.home
	if s.folder.account != nil && runtime.GOOS == "linux" {
		// The account cannot pass through a private parent such as /root. By the
		// inherited descriptor it reaches its home, and nothing need be opened up.
		reach = "/proc/self/fd/3"
	}
	cmd := exec.CommandContext(ctx, filepath.Join(s.binaries.dir, program), "-D", filepath.Join(reach, data))
	cmd.Dir = "/"
	cmd.ExtraFiles = []*os.File{home}
	cmd.Env = []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH")}
	// In a group of its own, Postgres outlasts a Ctrl-C until Pinion has finished with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: s.folder.account}
	return cmd
}

// initdb makes the data under another name first, so that data/ is whole or absent.
func (s *Server) initdb(ctx context.Context) error {
	home, err := s.folder.openHome(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = home.Close() }()
	const draft = "data.unfinished"
	if err := os.RemoveAll(filepath.Join(s.folder.home, draft)); err != nil {
		return err
	}
	cmd := s.command(ctx, home, "initdb", draft)
	// Only the home's owner can reach the socket, so trust is enough.
	cmd.Args = append(cmd.Args, "--username="+superuser, "--auth=trust", "--encoding=UTF8", "--no-locale")
	if s.fast {
		cmd.Args = append(cmd.Args, "--no-sync")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return s.failure("create the database", errors.Join(ctx.Err(), err), output)
	}
	if err := os.Rename(filepath.Join(s.folder.home, draft), filepath.Join(s.folder.home, "data")); err != nil {
		return err
	}
	return home.Sync()
}

// launch starts Postgres and waits until it accepts connections.
func (s *Server) launch(ctx context.Context) (*process, error) {
	home, err := s.folder.openHome(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = home.Close() }()
	log, err := os.OpenFile(s.folder.logPath(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}

	cmd := s.command(context.WithoutCancel(ctx), home, "postgres", "data")
	cmd.Stdout, cmd.Stderr = log, log
	chosen := settings
	if s.fast {
		chosen = slices.Concat(settings, testSettings)
	}
	for _, setting := range chosen {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	running, err := spawn(ctx, cmd)
	if err != nil {
		return nil, s.failure("start Postgres", err, nil)
	}
	if err = s.folder.recordLaunch(cmd.Process.Pid); err == nil {
		err = running.awaitReady(ctx, s.url)
	}
	if err != nil {
		_ = running.shutDown() // The reason it did not start matters more.
		output, _ := io.ReadAll(io.NewSectionReader(log, logStart, 4<<10))
		return nil, s.failure("start Postgres", err, output)
	}
	return running, nil
}

func (s *Server) failure(action string, err error, output []byte) error {
	detail := strings.TrimSpace(string(output))
	if s.folder.account != nil && (errors.Is(err, os.ErrPermission) || strings.Contains(detail, "Permission denied")) {
		detail += fmt.Sprintf("\nPostgres refuses to run as root, so it runs as user %d, who needs access to %s and %s. "+
			"Allow that, or run Pinion as another user.", s.folder.account.Uid, s.binaries.dir, s.folder.home)
	}
	return fmt.Errorf("%s in %s: %w\n%s", action, s.folder.home, err, detail)
}

// process is one run of Postgres.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error
}

// spawn starts Postgres with a watchdog, which shuts it down if we die without
// doing so. The watchdog reads a pipe that only we hold, and that the kernel
// closes however we end; unlike a parent-death signal, this works on macOS too.
func spawn(ctx context.Context, cmd *exec.Cmd) (*process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watchdog := exec.CommandContext(context.WithoutCancel(ctx),
		"/bin/sh", "-c", `read -r line; kill -INT "$1"`, "postgres-watchdog", strconv.Itoa(cmd.Process.Pid))
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		_ = cmd.Process.Signal(syscall.SIGINT)
		return nil, errors.Join(err, cmd.Wait())
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
		close(p.exited)
	}()
	return p, nil
}

// awaitReady has no deadline of its own, because crash recovery takes as long as it takes.
func (p *process) awaitReady(ctx context.Context, url string) error {
	for {
		conn, err := pgconn.Connect(ctx, url)
		if err == nil {
			return conn.Close(ctx)
		}
		const startingUp = "57P03"
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != startingUp {
			return refusal
		}
		if _, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			return err
		}
		select {
		case <-p.exited:
			return fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// shutDown asks for a fast shutdown and, if that hangs, an immediate one, which
// leaves the next start some recovery to do.
func (p *process) shutDown() error {
	_ = p.cmd.Process.Signal(syscall.SIGINT) // It fails only if Postgres has exited.
	impatience := time.AfterFunc(30*time.Second, func() { _ = p.cmd.Process.Signal(syscall.SIGQUIT) })
	defer impatience.Stop()
	<-p.exited
	if p.err != nil {
		return fmt.Errorf("stop Postgres: %w", p.err)
	}
	return nil
}
