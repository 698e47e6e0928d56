// Package hint words the guesses that error messages share.
package hint

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// DidYouMean returns ` Did you mean "x"?` for the candidate that is spelled most like name, or ""
// if none is close. Of equally close candidates it takes the first in the alphabet.
func DidYouMean(name string, candidates []string) string {
	// Two edits mend a swap of letters; a long name may need more, and a very short one has no room for them.
	allowed := min(max(2, len(name)/3), len(name)-1)
	best, fewest := "", allowed+1
	for _, candidate := range candidates {
		if candidate == name || len(name) > len(candidate)+allowed {
			continue
		}
		edits := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if edits < fewest || edits == fewest && candidate < best {
			best, fewest = candidate, edits
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}
