package cli

import (
	"bytes"
	"fmt"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"bwc/cmd/bwc/internal/console"
	"bwc/spec"
)

func newFmt(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "fmt",
		Short: "Lay the model files out in the standard way",
		Long:  `Fmt indents and aligns every model file of the project, and lists those that it changed.`,
		Example: `  bwc fmt
  bwc fmt --check`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			untidy, err := a.untidyFiles()
			if err != nil {
				return err
			}
			names := []string{}
			for _, f := range untidy {
				if !check {
					if err := replaceFile(filepath.Join(a.project, f.name), f.text); err != nil {
						return fmt.Errorf("cannot write %s: %w", f.name, err)
					}
				}
				names = append(names, f.name)
			}
			err = a.result(names, func() {
				for _, name := range names {
					a.Out.Printf("%s\n", console.Escape(name))
				}
			})
			if err == nil && check && len(names) > 0 {
				return reported(exitFailed)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "change nothing, and exit with 1 if a file would change")
	return cmd
}

type modelFile struct {
	name string
	text []byte
}

// untidyFiles returns the formatted text of each model file that differs from it.
func (a *app) untidyFiles() (untidy []modelFile, _ error) {
	files, err := a.projectFiles()
	if err != nil {
		return nil, err
	}
	names, err := spec.Files(files)
	if err != nil {
		return nil, err
	}
	var faults hcl.Diagnostics
	sources := map[string][]byte{}
	for _, name := range names {
		saved, err := spec.Read(files, name)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, err)
		}
		text, diagnostics := spec.Format(name, saved)
		if diagnostics.HasErrors() {
			sources[name], faults = text, append(faults, diagnostics...)
		} else if !bytes.Equal(text, saved) {
			untidy = append(untidy, modelFile{name, text})
		}
	}
	return untidy, a.reportFaults(sources, faults)
}

// replaceFile changes a file all at once, and keeps its permissions and any link that leads to it.
func replaceFile(path string, text []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}
