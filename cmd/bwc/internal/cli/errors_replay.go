package cli

import (
	"github.com/spf13/cobra"

	"bwc/compiler/model"
)

func newReplay(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "replay DTP",
		Short: "Run the stacked records through their DTP again",
		Long: `Replay posts the stacked records that are now good, in their original order, as a new request.
The others stay. Targets further on follow at the next run.`,
		Example:           `  bwc errors replay dtp.orders && bwc run`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeAddress(model.DTPKind),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runOne(cmd.Context(), model.Step{Action: model.Replay}, args[0], model.DTPKind)
		},
	}
}
