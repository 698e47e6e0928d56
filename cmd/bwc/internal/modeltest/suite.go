package modeltest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"bwc/runtime"
)

// Suite is the tests of one project.
type Suite struct {
	Config runtime.Config
	// ParseCommand reads a line of commands.txt, without its first word, bwc.
	ParseCommand func(words []string) (Command, error)
	// Update rewrites the expected files that differ.
	Update bool

	tables map[string]table
}

// Result is what came of a case. Its paths start from the case's folder.
type Result struct {
	Case    string  `json:"case"`
	Passed  bool    `json:"passed"`
	Seconds float64 `json:"seconds"`
	// Error is why the case could not go on: a fault in its files, or a request that failed.
	Error      string     `json:"error,omitempty"`
	Mismatches []Mismatch `json:"mismatches,omitempty"`
	Updated    []string   `json:"updated,omitempty"`
}

// Run runs cases side by side, and reports each in their order. An error means that none could go on.
func (s *Suite) Run(ctx context.Context, cases []string, report func(Result)) error {
	scripts, results := make([]*script, len(cases)), make([]chan Result, len(cases))
	for i, name := range cases {
		results[i] = make(chan Result, 1)
		c, err := s.readCase(name)
		if err == nil {
			scripts[i], err = newScript(s.Config.Model, c)
		}
		if err != nil {
			results[i] <- Result{Case: name, Error: err.Error()}
		}
	}

	// Small statements gain nothing from a second thread, so each core gets a warehouse of its own.
	config, shared := s.Config, forks(scripts)
	config.Threads = 1
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(len(cases), cmp.Or(s.Config.Threads, goruntime.GOMAXPROCS(0))) {
		group.Go(func() (err error) {
			w := &worker{config: config, update: s.Update, forks: shared}
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("bwc has a bug: %v", cause)
				}
				err = errors.Join(err, w.close())
			}()
			for i := taken.Add(1) - 1; i < int64(len(cases)); i = taken.Add(1) - 1 {
				if scripts[i] == nil {
					continue
				}
				result, err := w.run(ctx, cases[i], scripts[i])
				if err != nil {
					return err
				}
				results[i] <- result
			}
			return nil
		})
	}
	for _, result := range results {
		select {
		case r := <-result:
			report(r)
		case <-ctx.Done():
			return cmp.Or(group.Wait(), ctx.Err())
		}
	}
	return group.Wait()
}
