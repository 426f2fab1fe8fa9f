package settings

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	day         = 24 * time.Hour
	year        = 365*day + day/4
	maxDuration = 200 * year
)

var longUnits = map[string]time.Duration{
	"d": day, "day": day, "days": day,
	"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	"y": year, "year": year, "years": year,
}

// ParseDuration reads a positive Go duration, or a number of days, weeks or years. "never" is zero.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "never" {
		return 0, nil
	}
	d, err := time.ParseDuration(text)
	unit := strings.TrimLeft(text, "0123456789")
	if size, isLong := longUnits[strings.TrimSpace(unit)]; isLong {
		var n uint64
		n, err = strconv.ParseUint(strings.TrimSuffix(text, unit), 10, 32)
		d = time.Duration(min(n, uint64(maxDuration/size)+1)) * size
	}
	if err != nil || d < time.Millisecond || d > maxDuration {
		return 0, fmt.Errorf("%q is not a length of time from 1ms to 200y; write one like 90s, 10m, 12h, 30d or 5y, or never", text)
	}
	return d, nil
}
