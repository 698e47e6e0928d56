package staging

import (
	"cmp"
	"context"
	"errors"
	"path"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"bwc/runtime/engine/duckdb"
	"bwc/runtime/location"
	"bwc/runtime/staging/read"
)

const (
	// A batch is read at once and committed at once. Its limits bound the work that a failure wastes.
	batchFiles = 250
	batchBytes = 256 << 20
	// bytesAtOnce keeps a file that occupies every core by itself from being read beside another.
	bytesAtOnce = 64 << 20
)

func (r *run) stageFiles(ctx context.Context) error {
	pattern := r.source.Source.Reader.Path
	files, err := location.List(ctx, r.Project, pattern)
	if err == nil && len(files) == 0 && !location.IsPattern(pattern) && !r.history.knows(pattern) && !r.history.knows(path.Clean(pattern)) {
		err = errors.New("there is no such file; check the path at " + r.source.Source.Reader.Place.String())
	}
	if err != nil {
		return &FileError{pattern, err}
	}
	if r.stamps == nil {
		r.stamps = loadStamps(r.Cache)
	}
	defer func() {
		if err := r.stamps.save(r.source.Address, files); err != nil {
			r.Log.Debug().Err(err).Msg("the next run will hash the files again")
		}
	}()

	var batch []location.File
	var size int64
	for _, f := range files {
		if hash, known := r.stamps.hash(r.source.Address, f); known && r.history.skips(f.Name, hash) {
			continue
		}
		batch, size = append(batch, f), size+f.Size
		if len(batch) == batchFiles || size >= batchBytes {
			if err := r.stageBatch(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	return r.stageBatch(ctx, batch)
}

// outcome is what came of reading a file. Staged is nil if the file is skipped or failed.
type outcome struct {
	staged *Staged
	hash   string
	err    error
}

// stageBatch commits the files up to the first that fails.
func (r *run) stageBatch(ctx context.Context, files []location.File) error {
	if len(files) == 0 {
		return nil
	}
	if err := duckdb.ForFiles(ctx, r.DB); err != nil {
		return err
	}
	var admitted []Staged
	var failure error
	for i, o := range r.readAll(ctx, files) {
		if o.hash != "" {
			r.stamps.put(r.source.Address, files[i], o.hash)
		}
		if failure == nil && o.staged != nil {
			o.err = r.history.admit(o.staged)
		}
		if failure == nil && o.err != nil {
			failure = &FileError{files[i].Name, o.err}
		}
		if failure != nil {
			r.discard(o.staged)
		} else if o.staged != nil {
			admitted = append(admitted, *o.staged)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return cmp.Or(r.commit(admitted), failure)
}

// readAll reads small files side by side, since one of them keeps only one core busy. It starts none behind a failure.
func (r *run) readAll(ctx context.Context, files []location.File) []outcome {
	outcomes := make([]outcome, len(files))
	room := semaphore.NewWeighted(bytesAtOnce)
	share := int64(bytesAtOnce / (2 * runtime.GOMAXPROCS(0)))
	var readers sync.WaitGroup
	var failed atomic.Bool
	for i, f := range files {
		weight := min(max(f.Size, share), bytesAtOnce)
		if room.Acquire(ctx, weight) != nil || failed.Load() {
			break
		}
		r.begin(f.Name)
		readers.Go(func() {
			defer room.Release(weight)
			o := &outcomes[i]
			o.err = f.Use(ctx, r.Scratch, func(path string) (err error) {
				o.staged, o.hash, err = r.readFile(ctx, f, path)
				return err
			})
			if o.err != nil {
				r.discard(o.staged)
				o.staged, o.hash = nil, ""
				failed.Store(true)
			}
		})
	}
	readers.Wait()
	return outcomes
}

// readFile stages what is new in a file, if anything, and returns the hash of all of it.
func (r *run) readFile(ctx context.Context, f location.File, path string) (staged *Staged, hash string, err error) {
	var known read.Known
	since := r.history.continued(f.Name)
	if since != nil {
		known = read.Known{Size: since.Delivery.Size, Settled: since.Delivery.Settled}
	}
	var hashOfKnown string
	var hashing errgroup.Group
	hashing.Go(func() (err error) {
		hash, hashOfKnown, err = hashFile(ctx, path, known.Size)
		return err
	})
	if r.history.knows(f.Name) { // a new file is read whatever its hash, and need not wait for it
		if err := hashing.Wait(); err != nil || r.history.skips(f.Name, hash) {
			return nil, hash, err
		}
		if since != nil && hashOfKnown != since.Delivery.Hash {
			return nil, hash, r.history.changed(since)
		}
	}
	staged, err = r.write(f.Name, func(job read.Job) (read.Result, error) {
		job.Known = known
		return job.File(ctx, path)
	})
	if errors.Is(err, read.ErrNotGrown) {
		err = r.history.changed(since)
	}
	if err := cmp.Or(hashing.Wait(), err); err != nil {
		return staged, "", err
	}
	staged.Delivery.Hash, staged.Delivery.Size = hash, f.Size
	if since != nil {
		staged.Delivery.Before = since.Delivery.Before + since.Read
	}
	return staged, hash, nil
}
