package hint

import "strings"

// Or lists alternatives as a sentence does: "a, b or c".
func Or[S ~string](words []S) string { return list(words, " or ") }

// And lists items as a sentence does: "a, b and c".
func And[S ~string](words []S) string { return list(words, " and ") }

func list[S ~string](words []S, conjunction string) string {
	var text strings.Builder
	for i, word := range words {
		switch {
		case i == 0:
		case i == len(words)-1:
			text.WriteString(conjunction)
		default:
			text.WriteString(", ")
		}
		text.WriteString(string(word))
	}
	return text.String()
}
