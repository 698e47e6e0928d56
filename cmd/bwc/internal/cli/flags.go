package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"bwc/compiler/hint"
	"bwc/compiler/model"
)

// into returns a flag's setter, which stores what parse makes of the text.
func into[T any](value *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

// choiceFlag adds a flag that takes the name of a choice, and stores that choice. A preset that names none leaves the zero value.
func choiceFlag[T any](cmd *cobra.Command, value *T, name, preset string, choices map[string]T) {
	names := slices.Sorted(maps.Keys(choices))
	*value = choices[preset]
	usage := fmt.Sprintf("the `%s`: %s (default %s)", strings.ToUpper(name), hint.Or(names), preset)
	cmd.Flags().Func(name, usage, into(value, func(text string) (T, error) {
		choice, ok := choices[text]
		if !ok {
			return choice, fmt.Errorf("give %s", hint.Or(names))
		}
		return choice, nil
	}))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func parseMemoryLimit(text string) (string, error) {
	const least, most = 32 * humanize.MByte, humanize.PByte
	size, err := humanize.ParseBytes(text)
	if err != nil || size < least || size > most {
		return "", fmt.Errorf("give a size such as 500MB or 2GB, of at least %s", humanize.Bytes(least))
	}
	return fmt.Sprintf("%dB", size), nil
}

func parseThreads(text string) (int, error) {
	const most = 1024
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("give a number from 1 to %d", most)
	}
	return n, nil
}

func maxErrorsFlag(cmd *cobra.Command, limit **model.Limit) {
	cmd.Flags().Func("max-errors", "let each request stack `N` bad records, or N% of those it reads", into(limit, model.ParseLimit))
}
