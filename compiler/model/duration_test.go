package model

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"0d": 0, "1h30m": 90 * time.Minute, "30d": 720 * time.Hour, "2w": 336 * time.Hour} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q gave %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "30", "-1d", "-1h", "1.5d", "1y", "999999999999d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q gave %v; want an error", text, got)
		}
	}
}
