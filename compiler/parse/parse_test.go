package parse_test

import (
	"strings"
	"testing"

	"bwc/compiler/parse"
)

// What the expressions give is tested on the engine, in runtime/staging.

func TestCheckFormat(t *testing.T) {
	for format, want := range map[string]string{
		"%d/%m/%Y":            "",
		"DD.MM.YY":            "",
		"yyyy-MM-dd HH:mm:ss": "",
		"%d/%m":               "has no year",
		"%Y-%Q":               "unknown directive %Q",
		"%Y%":                 "unknown directive %",
	} {
		err := parse.CheckFormat(format)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("CheckFormat(%q) = %v, want %q", format, err, want)
		}
	}
}
