package console

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// steers reports whether a terminal would obey a character rather than show it.
func steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Escape spells out control characters, as in \x1b, so that a value stays text on one line.
func Escape(text string) string { return replace(text, steers, spell) }

// EscapeLines is Escape for text that has line breaks and tabs of its own.
func EscapeLines(text string) string { return replace(text, steersBeyondLayout, spell) }

func steersBeyondLayout(r rune) bool { return r != '\n' && r != '\t' && steers(r) }

func spell(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") }

// escapeJSON escapes the control characters that JSON allows in its strings.
func escapeJSON(document string) string {
	return replace(document, steersBeyondLayout, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

func replace(text string, unwanted func(rune) bool, with func(rune) string) string {
	text = strings.ToValidUTF8(text, string(unicode.ReplacementChar))
	if !strings.ContainsFunc(text, unwanted) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unwanted(r) {
			b.WriteString(with(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
