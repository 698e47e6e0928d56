package monitor

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"bwc/compiler/model"
	"bwc/spec"
)

// project is the model as its files stood at one time.
type project struct {
	stamp string
	model *model.Model
	// broken has the diagnostics, if there is no model.
	broken error
	// layout lays out the whole dataflow, once.
	layout func() *layout
}

// projects compiles a project again whenever its files have changed.
type projects struct {
	dir     string
	compile func() (*model.Model, error)

	mu   sync.Mutex
	last *project
}

func (ps *projects) current() *project {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if now := stamp(os.DirFS(ps.dir)); ps.last == nil || ps.last.stamp != now || ps.last.broken != nil {
		p := &project{stamp: now}
		p.model, p.broken = ps.compile()
		p.layout = sync.OnceValue(func() *layout { return layOut(p.model) })
		ps.last = p
	}
	return ps.last
}

// recent is current for those who ask too often to look at the files.
func (ps *projects) recent() *project {
	ps.mu.Lock()
	p := ps.last
	ps.mu.Unlock()
	if p == nil {
		return ps.current()
	}
	return p
}

// stamp tells one state of the model's files from another. It leaves errors for the compiler to report.
func stamp(project fs.FS) string {
	var b strings.Builder
	names, _ := spec.Files(project)
	for _, name := range names {
		if info, err := fs.Stat(project, name); err == nil {
			fmt.Fprintln(&b, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return b.String()
}
