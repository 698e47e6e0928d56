package cli

import (
	"fmt"
	"os"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"bwc/cmd/bwc/internal/console"
	"bwc/compiler/model"
	"bwc/runtime"
)

func newExportErrors(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "export DTP FILE",
		Short: "Write the stacked records to a spreadsheet",
		Long: `Export writes a DTP's error stack to an Excel (.xlsx) or CSV file, for someone to correct.
In a CSV file, an apostrophe guards each value that a spreadsheet would change; import takes it off.`,
		Example:           `  bwc errors export dtp.orders orders.xlsx`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeAddress(model.DTPKind),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, dtp, err := a.loadObject(args[0], model.DTPKind)
			if err != nil {
				return err
			}
			file, result := args[1], recordCount{DTP: dtp}
			if _, err := os.Lstat(file); err == nil && !force {
				return fmt.Errorf("%s exists, and may hold corrections: name another file, or overwrite it with --force", file)
			}
			if err := a.write(cmd.Context(), a.existing(m), func(w *runtime.Warehouse) (err error) {
				result.Records, err = w.ExportErrors(cmd.Context(), dtp, file)
				return err
			}); err != nil {
				return err
			}
			return a.result(result, func() {
				a.Out.Printf("Wrote %s of %s to %s.\n", console.Count(result.Records, "record"), dtp, file)
				a.printAdvice(advice{"Once corrected", a.suggest("errors import %s %s", dtp, shellquote.Join(file))})
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "overwrite the file if it exists")
	return cmd
}

func newImportErrors(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "import DTP FILE",
		Short: "Take corrections from a spreadsheet",
		Long: `Import reads a file that errors export wrote, and records each changed value as an edit,
all or none. Rows are matched by _id, and an x in the column _discard drops that record.
Of a line that could not be split, the cells are guesses: correct them, or empty _line if they are right.
The records post at the next replay.`,
		Example:           `  bwc errors import dtp.orders orders.xlsx`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeAddress(model.DTPKind),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.correct(cmd.Context(), args[0], "Corrected", func(w *runtime.Warehouse, dtp model.Address) (int64, error) {
				return w.ImportErrors(cmd.Context(), dtp, args[1])
			})
		},
	}
}
