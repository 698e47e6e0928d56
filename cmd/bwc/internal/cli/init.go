package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bwc/cmd/bwc/internal/console"
	"bwc/models"
)

func newInit(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project",
		Long: `Init writes a small sales project that runs at once, with data and a README that walks through it.
It never overwrites a file.`,
		Example: `  bwc init shop`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.project = args[0]
			}
			files, err := models.Starter()
			if err != nil {
				return err
			}
			return a.startProject(files)
		},
	}
}

// startProject copies files into the project's folder, unless that would overwrite one or add to another model.
func (a *app) startProject(files fs.FS) error {
	const wayOn = "name a new folder, as in bwc init DIR"
	if others, _ := fs.Glob(os.DirFS(a.project), "*.hcl"); len(others) > 0 { // the pattern is well formed
		return fmt.Errorf("%s already holds a model (%s): %s", a.project, others[0], wayOn)
	}
	var names []string
	if err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		names = append(names, filepath.Join(a.project, name))
		if _, err := os.Lstat(filepath.Join(a.project, name)); err == nil {
			return fmt.Errorf("%s already exists: %s", filepath.Join(a.project, name), wayOn)
		}
		return nil
	}); err != nil {
		return err
	}
	if err := os.CopyFS(a.project, files); err != nil {
		return fmt.Errorf("cannot write the project: %w", err)
	}
	return a.result(names, func() {
		a.Out.Printf("Wrote %s:\n", console.Count(len(names), "file"))
		for _, name := range names {
			a.Out.Printf("  %s\n", console.Escape(name))
		}
		a.printAdvice(advice{"Next", a.suggest("run")})
	})
}
