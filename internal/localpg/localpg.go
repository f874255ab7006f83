// Package localpg runs a private Postgres from the binaries installed on the
// machine. It listens on a Unix socket only, is restarted if it dies, and stops
// when the process that started it does. Its data is never deleted.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Server is a running private Postgres.
type Server struct {
	folder   *folder
	binaries installation
	fast     bool
	url      string

	stop    context.CancelFunc
	stopped chan struct{}
	stopErr error
}

// Option changes how Start runs Postgres.
type Option func(*Server)

// ForTests trades durability across a power cut for speed, and allows many connections.
func ForTests() Option { return func(s *Server) { s.fast = true } }

// DefaultDir is this user's folder for Pinion's data.
func DefaultDir() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "pinion"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for Pinion's data: %w; set PINION_DATA_DIR", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "pinion"), nil
	}
	return filepath.Join(home, ".local", "share", "pinion"), nil
}

// Start runs Postgres on the data under dir, which it creates if need be, and
// returns once it accepts connections. The context bounds only the start.
func Start(ctx context.Context, dir string, options ...Option) (*Server, error) {
	folder, err := claim(dir)
	if err != nil {
		return nil, err
	}
	s := &Server{folder: folder, stopped: make(chan struct{})}
	for _, option := range options {
		option(s)
	}
	running, err := s.start(ctx)
	if err != nil {
		return nil, errors.Join(err, folder.release())
	}
	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	go func() {
		s.stopErr = errors.Join(s.supervise(lifetime, running), folder.release())
		close(s.stopped)
	}()
	return s, nil
}

// URL connects to the database as its superuser. It stays the same across restarts.
func (s *Server) URL() string { return s.url }

// Stop shuts Postgres down cleanly and frees the folder. It may be called again.
func (s *Server) Stop() error {
	s.stop()
	<-s.stopped
	return s.stopErr
}

func (s *Server) start(ctx context.Context) (*process, error) {
	major, err := s.folder.dataVersion()
	if err != nil {
		return nil, err
	}
	if s.binaries, err = findInstallation(ctx, major); err != nil {
		return nil, err
	}
	if s.url, err = socketURL(s.folder.home); err != nil {
		return nil, err
	}
	if major == 0 {
		if err := s.initdb(ctx); err != nil {
			return nil, err
		}
	}
	return s.launch(ctx)
}

// supervise keeps Postgres running until the context ends, then shuts it down.
func (s *Server) supervise(ctx context.Context, running *process) error {
	for {
		select {
		case <-ctx.Done():
			return running.shutDown()
		case <-running.exited:
		}
		slog.WarnContext(ctx, "the private Postgres exited; starting it again", "error", running.err, "log", s.folder.logPath())
		for {
			var err error
			if running, err = s.launch(ctx); err == nil {
				break
			}
			if ctx.Err() == nil {
				slog.ErrorContext(ctx, "the private Postgres did not start", "error", err)
			}
			if !pause(ctx, time.Second) {
				return nil
			}
		}
	}
}

const pollInterval = 20 * time.Millisecond

// pause waits, and reports false if the context ended first.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
