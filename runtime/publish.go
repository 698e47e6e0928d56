package runtime

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bwc/runtime/ledger"
	"bwc/runtime/location"
)

// An export's file is written under a hidden name, then its request commits, and then the file is
// renamed. So a hidden file of a committed request has yet to be published, and one of any other
// request never will be: nothing is lost, and nothing appears twice.

const pendingSuffix = ".pending"

// pendingFile returns the folder and the name of one of a request's Outputs, until it is published.
func (w *Warehouse) pendingFile(r *ledger.Request, output int) (dir, name string) {
	dir = w.dir.path("outbox")
	if local, ok := location.Local(w.config.Project, r.Outputs[output]); ok {
		dir = filepath.Dir(local)
	}
	return dir, fmt.Sprintf(".%s.%d-%d%s", r.Object, r.ID, output, pendingSuffix)
}

// prepareOutput returns the file to write for one of a request's Outputs, and clears away those of attempts that died.
func (w *Warehouse) prepareOutput(r *ledger.Request, output int) (string, error) {
	if local, ok := location.Local(w.config.Project, r.Outputs[output]); ok {
		if info, err := os.Stat(local); err == nil && info.IsDir() {
			return "", errors.New("it is a folder")
		}
	}
	dir, name := w.pendingFile(r, output)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		var id ledger.ID
		rest, ours := strings.CutPrefix(e.Name(), "."+string(r.Object)+".")
		if _, scanErr := fmt.Sscanf(rest, "%d-0"+pendingSuffix, &id); !ours || scanErr != nil {
			continue
		}
		if owner := w.Ledger.Get(id); owner == nil || owner.Object != r.Object || len(owner.Outputs) == 0 {
			err = errors.Join(err, os.Remove(filepath.Join(dir, e.Name())))
		}
	}
	return filepath.Join(dir, name), err
}

// publishOutputs gives a committed request's files their names, unless that has been done.
func (w *Warehouse) publishOutputs(ctx context.Context, r *ledger.Request) error {
	for i, name := range r.Outputs {
		dir, hidden := w.pendingFile(r, i)
		file := filepath.Join(dir, hidden)
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var err error
		if local, ok := location.Local(w.config.Project, name); ok {
			if err = os.Rename(file, local); err == nil {
				err = location.Sync(filepath.Dir(local))
			}
		} else if err = location.Replace(ctx, w.config.Project, name, file); err == nil {
			err = os.Remove(file)
		}
		if err != nil {
			return fmt.Errorf("%s is written but cannot be put in place, which the next run will try again: %w", name, err)
		}
	}
	return nil
}
