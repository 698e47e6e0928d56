package console

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Number groups digits, as in 1,200.
func Number[N ~int | ~int64](n N) string { return humanize.Comma(int64(n)) }

// Count returns a number with its noun, as in "1 record" and "1,200 records".
func Count[N ~int | ~int64](n N, noun string) string {
	return Number(n) + " " + english.PluralWord(int(n), noun, "")
}

// Elapsed returns how long something took, as in 42ms, 3.1s or 2m5s.
func Elapsed(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Ago returns the age of a moment, as in "3 hours ago".
func Ago(t time.Time) string {
	if time.Since(t) < time.Minute {
		return "just now"
	}
	return humanize.Time(t)
}

// Moment returns a time on the local clock.
func Moment(t time.Time) string { return t.Local().Format(time.DateTime) }
