// Package lock lets one process write to a warehouse at a time, and lets others watch it.
package lock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The files that this package keeps in a warehouse.
const (
	File       = "lock"
	HolderFile = "holder.json"
)

const pollInterval = 10 * time.Millisecond

// Holder says who is writing.
type Holder struct {
	Command string    `json:"command"`
	User    string    `json:"user"`
	PID     int       `json:"pid"`
	Since   time.Time `json:"since"`
	// Socket is where it answers readers.
	Socket string `json:"socket,omitempty"`
}

func (h Holder) String() string {
	return fmt.Sprintf("bwc %s (process %d of %s, since %s)", h.Command, h.PID, h.User, h.Since.Local().Format(time.TimeOnly))
}

// BusyError says that the warehouse cannot be had now.
type BusyError struct{ Holder string }

func (e *BusyError) Error() string { return "the warehouse is in use by " + e.Holder }

// Lock is a held lock. The system releases it if the process dies.
type Lock struct {
	file *flock.Flock
	dir  string
}

// Try takes the lock on a warehouse folder: alone to write, or shared to read. It returns a
// *BusyError if it would have to wait.
func Try(dir string, write bool) (*Lock, error) {
	l := &Lock{flock.New(filepath.Join(dir, File), flock.SetPermissions(0o666)), dir}
	try := l.file.TryRLock
	if write {
		try = l.file.TryLock
	}
	locked, err := try()
	switch {
	case err != nil:
		return nil, err
	case locked:
		return l, nil
	}
	if h, ok := ReadHolder(dir); ok {
		return nil, &BusyError{h.String()}
	}
	return nil, &BusyError{"another bwc command"}
}

// ReadHolder returns who last announced themselves and has not left. They may have been killed.
func ReadHolder(dir string) (h Holder, ok bool) {
	text, err := os.ReadFile(filepath.Join(dir, HolderFile))
	return h, err == nil && json.Unmarshal(text, &h) == nil
}

// Announce tells those who wait who is writing.
func (l *Lock) Announce(h Holder) error {
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(l.dir, HolderFile), text, 0o666)
}

// Release gives up the lock.
func (l *Lock) Release() error {
	if l.file.Locked() {
		_ = os.Remove(filepath.Join(l.dir, HolderFile)) // a stale one does no harm
	}
	return l.file.Unlock()
}

// Wait repeats an attempt for as long as it returns a *BusyError, up to a timeout. It calls waiting
// once it is clear that the wait is not a matter of moments.
func Wait(ctx context.Context, timeout time.Duration, waiting func(holder string), attempt func() error) error {
	const patience = 200 * time.Millisecond
	for start, told := time.Now(), false; ; {
		err := attempt()
		var busy *BusyError
		switch waited := time.Since(start); {
		case !errors.As(err, &busy):
			return err
		case waited >= timeout:
			return fmt.Errorf("%w; gave up after %s: try again when it is done, or raise --lock-timeout", err, timeout)
		case waited >= patience && !told:
			waiting(busy.Holder)
			told = true
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
