package model

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// ParseDuration reads an age or a lookback: a count of days or weeks such as 30d, or a Go duration such as 1h30m.
func ParseDuration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	if last := len(text) - 1; last > 0 {
		unit := map[byte]time.Duration{'d': day, 'w': 7 * day}[text[last]]
		count, err := strconv.ParseInt(text[:last], 10, 64)
		if unit != 0 && err == nil && 0 <= count && count <= int64(math.MaxInt64/unit) {
			return time.Duration(count) * unit, nil
		}
	}
	return 0, fmt.Errorf("%q is not a duration such as 90s, 15m, 12h, 30d or 2w", text)
}
