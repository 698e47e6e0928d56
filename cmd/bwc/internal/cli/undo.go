package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"bwc/cmd/bwc/internal/console"
	"bwc/compiler/model"
	"bwc/runtime"
	"bwc/runtime/ledger"
)

func newUndo(a *app) *cobra.Command {
	var cascade bool
	cmd := &cobra.Command{
		Use:   "undo ID|ADDRESS",
		Short: "Take a request back",
		Long: `Undo leaves a request's target and error stack as if it had never run. An address stands for that
DataSource's or DTP's newest request that moved data. If later requests build on it, undo lists
them and refuses; --cascade takes them back too, in the same transaction.`,
		Example: `  bwc undo 17
  bwc undo datasource.orders --cascade`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeAddress(model.DataSourceKind, model.DTPKind),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := a.load()
			if err != nil {
				return err
			}
			var undone []*ledger.Request
			err = a.write(cmd.Context(), a.existing(m), func(w *runtime.Warehouse) error {
				request, err := w.FindUndo(args[0])
				if err == nil {
					undone, err = w.Undo(cmd.Context(), request, cascade)
				}
				return err
			})
			if len(undone) == 0 {
				return err
			}
			return errors.Join(err, a.result(undone, func() { a.printUndone(undone) }))
		},
	}
	cmd.Flags().BoolVar(&cascade, "cascade", false, "also undo the requests that build on it")
	return cmd
}

func (a *app) printUndone(undone []*ledger.Request) {
	a.Out.Printf("Undid %s:\n", console.Count(len(undone), "request"))
	t := console.Table{Columns: []console.Column{{Right: true}, {}, {Right: true}, {}}, Indent: "  "}
	for _, r := range undone {
		t.Add(fmt.Sprint(r.ID), string(r.Object), console.Number(r.Read)+" read", requestNote(r))
	}
	a.Out.Table(t)

	switch named := undone[len(undone)-1]; {
	case named.Kind == ledger.Stage:
		a.Out.Printf("That delivery is loaded again once it has changed, or with: %s\n", a.suggest("run --reload %s+", named.Object))
	case named.Kind == ledger.Export:
		a.Out.Printf("The files stay, and the next run of %s writes that data again.\n", named.Object)
	case named.Kind == ledger.Replay:
		a.Out.Printf("The replayed records are back in the error stack.\n")
	case slices.ContainsFunc(undone, func(r *ledger.Request) bool { return r.StaysFetched }):
		a.Out.Printf("%s has only_once, so it does not fetch that delta again.\n", named.Object)
	default:
		a.Out.Printf("The next run of %s takes that data again.\n", named.Object)
	}
}
