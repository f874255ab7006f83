package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// folder is a data folder that this process has claimed. It holds:
//
//	postgres.lock    locked by the Pinion in charge; names the Postgres it last launched
//	postgres.log
//	postgres/        the home: Postgres's own, with the socket; locked by its processes
//	postgres/data/
type folder struct {
	home string
	lock *os.File
	// account is who Postgres runs as when we are root, which it refuses to be.
	account *syscall.Credential
}

func homeOf(dir string) (string, error) { return filepath.Abs(filepath.Join(dir, "postgres")) }

// Exists reports whether a private Postgres has ever been started in dir.
func Exists(dir string) bool {
	home, _ := homeOf(dir)
	_, err := os.Stat(home)
	return err == nil
}

func claim(dir string) (*folder, error) {
	home, err := homeOf(dir)
	if err == nil {
		err = os.MkdirAll(home, 0o700)
	}
	f := &folder{home: home}
	if err == nil {
		f.lock, err = os.OpenFile(home+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("open the data folder: %w; set PINION_DATA_DIR to a folder that you can write to", err)
	}
	err = tryLock(f.lock)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another Pinion is using %s; stop it, or set PINION_DATA_DIR to another folder", dir)
	}
	if err == nil && os.Geteuid() == 0 {
		f.account, err = handOver(home)
	}
	if err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	return f, nil
}

func (f *folder) release() error {
	unlinkSocket(f.home)
	return f.lock.Close()
}

func (f *folder) logPath() string { return f.home + ".log" }

func tryLock(file *os.File) error {
	return os.NewSyscallError("flock", syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
}

// handOver gives the home to an unprivileged account, unless it has one already.
func handOver(home string) (*syscall.Credential, error) {
	info, err := os.Stat(home)
	if err != nil {
		return nil, err
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.Atoi(account.Uid)
		gid, gidErr := strconv.Atoi(account.Gid)
		if err := errors.Join(uidErr, gidErr); err != nil {
			return nil, fmt.Errorf("read the %s account: %w", name, err)
		}
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(home, uid, gid)
	}
	return nil, errors.New("there is no postgres or nobody account to run Postgres as, and it refuses root; run Pinion as another user")
}

// dataVersion is the major version of Postgres that wrote the data, or 0 if there is no data yet.
func (f *folder) dataVersion() (int, error) {
	data := filepath.Join(f.home, "data")
	if _, err := os.Lstat(data); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	major, err := firstNumber(filepath.Join(data, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("%s is not readable as Postgres data (%w) and was left untouched; "+
			"restore it from a backup, or move it away to start afresh", data, err)
	}
	return major, nil
}

// openHome waits until no earlier Postgres process is left, and returns the home
// locked. Postgres and its children inherit the lock, so it lasts exactly as
// long as any of them does.
func (f *folder) openHome(ctx context.Context) (*os.File, error) {
	home, err := os.Open(f.home)
	if err != nil {
		return nil, err
	}
	pidFile := filepath.Join(f.home, "data", "postmaster.pid")
	launched, _ := firstNumber(f.lock.Name())
	pid, _ := firstNumber(pidFile)
	// Any other pid file is of a Postgres started by hand, and for Postgres to judge.
	ours := pid > 0 && pid == launched

	err = tryLock(home)
	if ours && errors.Is(err, syscall.EWOULDBLOCK) {
		_ = syscall.Kill(pid, syscall.SIGINT) // It may be gone already, leaving only its children.
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for errors.Is(err, syscall.EWOULDBLOCK) && pause(ctx, pollInterval) {
		err = tryLock(home)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("wait for the last Postgres in %s to stop: %w", f.home, err), ctx.Err(), home.Close())
	}
	if ours {
		// Postgres would take a zombie, or a new process with the old pid, for a live server.
		_ = os.Remove(pidFile)
		_ = os.Remove(filepath.Join(f.home, socketName+".lock"))
	}
	return home, nil
}

func (f *folder) recordLaunch(pid int) error {
	return os.WriteFile(f.lock.Name(), fmt.Appendln(nil, pid), 0o600)
}

func firstNumber(path string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	line, _, _ := strings.Cut(string(text), "\n")
	return strconv.Atoi(line)
}
