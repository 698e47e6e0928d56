package compiler

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
)

const (
	// maxShown is how many diagnostics are printed in full.
	maxShown = 200
	// textWidth is how much of a long source line is shown on each side of a mark.
	textWidth = 100
)

// Sorted returns diagnostics in the order of their places, each once.
func Sorted(diags hcl.Diagnostics) hcl.Diagnostics {
	at := func(d *hcl.Diagnostic) hcl.Range { return *cmp.Or(d.Subject, &hcl.Range{}) }
	diags = slices.Clone(diags)
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int {
		return cmp.Or(cmp.Compare(at(a).Filename, at(b).Filename), cmp.Compare(at(a).Start.Byte, at(b).Start.Byte), cmp.Compare(a.Detail, b.Detail))
	})
	// A fault in a local is found once for each use.
	return slices.CompactFunc(diags, func(a, b *hcl.Diagnostic) bool { return at(a) == at(b) && a.Detail == b.Detail })
}

// Describe prints diagnostics in the order of their places, each with its source line marked.
func Describe(diags hcl.Diagnostics, sources map[string][]byte) string {
	diags = Sorted(diags)
	var b strings.Builder
	for _, d := range diags[:min(len(diags), maxShown)] {
		severity := "Error"
		if d.Severity == hcl.DiagWarning {
			severity = "Warning"
		}
		fmt.Fprintf(&b, "%s: %s\n\n", severity, d.Summary)
		if r := d.Subject; r != nil {
			fmt.Fprintf(&b, "  on %s line %d:\n%s\n", r.Filename, r.Start.Line, excerpt(sources[r.Filename], *r))
		}
		fmt.Fprintf(&b, "%s\n\n", d.Detail)
	}
	if len(diags) > maxShown {
		fmt.Fprintf(&b, "There are %d more.\n", len(diags)-maxShown)
	}
	return b.String()
}

// excerpt returns the first line of a range, with carets below the range.
func excerpt(source []byte, r hcl.Range) string {
	if len(source) == 0 || r.Start.Byte > len(source) {
		return ""
	}
	start := bytes.LastIndexByte(source[:r.Start.Byte], '\n') + 1
	whole, _, _ := bytes.Cut(source[start:], []byte("\n"))
	whole = hidePasswords(whole)
	rest := whole[r.Start.Byte-start:]
	length := min(max(r.End.Byte-r.Start.Byte, 0), len(rest))

	before, marked, after := printable(whole[:r.Start.Byte-start]), printable(rest[:length]), printable(rest[length:])
	before = before[max(0, len(before)-textWidth):]
	shown := slices.Concat(marked, after)
	shown = shown[:min(len(shown), textWidth)]
	line := strings.TrimRight(fmt.Sprintf("%5d | %s%s", r.Start.Line, string(before), string(shown)), " ")
	return fmt.Sprintf("%s\n      | %s%s\n", line, strings.Repeat(" ", len(before)), strings.Repeat("^", max(1, min(len(marked), len(shown)))))
}

func hidePasswords(line []byte) []byte {
	line = slices.Clone(line)
	for _, at := range regexp.MustCompile(`://[^:/@\s]*:([^\s"]*)@`).FindAllSubmatchIndex(line, -1) {
		copy(line[at[2]:], bytes.Repeat([]byte("*"), at[3]-at[2]))
	}
	return line
}

// printable gives each character one column.
func printable(text []byte) []rune {
	return []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(text)))
}
