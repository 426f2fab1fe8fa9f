package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var (
	clockPattern  = regexp.MustCompile(`(?:^|[ t,]|at )(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d+)?)?\s*(?:([ap])\.?m\.?)?\s*(z|utc|gmt)?\s*(?:([+-])(\d\d?):?(\d\d)?)?(?: utc| \(.*\))?`)
	numberPattern = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	months        = strings.Fields("january february march april may june july august september october november december")
	fillers       = strings.Fields("mon monday tue tues tuesday wed wednesday thu thurs thursday fri friday sat saturday sun sunday st nd rd th of at")
	dateParts     = regexp.MustCompile(`\d+|\pL+`)
	errNoDate     = errors.New("is not a date that can be read; write it like 2030-12-31 or 2030-12-31 18:00")
)

// dates reads the dates of one file, which all have day and month in the same order.
type dates struct {
	zone     *time.Location
	from1904 bool
	// order is dmy, mdy, or empty while that is not known.
	order string
	// seen has a date that can only be in each order, and under "" one that can be in either.
	seen map[string]string
}

// moment is a time that has been read.
type moment struct {
	time.Time
	// wholeDay means that only a day was given, and zoned that it is the same moment wherever it is read.
	wholeDay, zoned bool
}

func isDate(text string) bool {
	_, err := (&dates{zone: time.UTC}).parse(trim(text), 0)
	return err == nil && !numberPattern.MatchString(trim(text))
}

func (d *dates) parse(text string, line int) (moment, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return moment{t, false, true}, nil
	}
	if t, err := time.ParseInLocation(time.DateTime, text, d.zone); err == nil {
		return moment{Time: t}, nil
	}
	if numberPattern.MatchString(text) {
		return d.parseNumber(strings.Replace(text, ",", ".", 1))
	}
	if len(text) > 100 || !strings.ContainsAny(text, "0123456789") {
		return moment{}, errNoDate
	}
	day := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	m, zone := moment{wholeDay: true}, d.zone
	var clock [4]int
	if at := clockPattern.FindStringSubmatch(day); at != nil {
		day, m.wholeDay = strings.Replace(day, at[0], " ", 1), false
		fraction, _ := strconv.ParseFloat("0"+strings.Replace(at[4], ",", ".", 1), 64) // The pattern has checked it.
		if clock = [4]int{number(at[1]), number(at[2]), number(at[3]), int(fraction*1e3+0.5) * 1e6}; clock[0] > 23 || clock[1] > 59 || clock[2] > 60 {
			return m, errNoDate
		}
		if at[5] != "" {
			clock[0] = clock[0]%12 + 12*strings.Index("ap", at[5])
		}
		if m.zoned = at[6]+at[7] != ""; m.zoned {
			zone = time.FixedZone("", number(at[7]+"1")*(3600*number(at[8])+60*number(at[9])))
		}
	}
	y, month, dayOfMonth, err := d.parseDay(day, text, line)
	m.Time = time.Date(y, time.Month(month), dayOfMonth, clock[0], clock[1], min(clock[2], 59), clock[3], zone)
	if err == nil && (int(m.Month()) != month || y < 1900 || y > 9999) {
		err = errNoDate
	}
	return m, err
}

// number reads digits that a pattern has found, or none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (d *dates) parseDay(day, text string, line int) (y, month, dayOfMonth int, err error) {
	var digits []string
	for _, part := range dateParts.FindAllString(day, 12) {
		named := slices.IndexFunc(months, func(name string) bool { return len(part) >= 3 && strings.HasPrefix(name, part) })
		switch {
		case unicode.IsDigit(rune(part[0])):
			digits = append(digits, part)
		case named >= 0 && month == 0:
			month = named + 1
		case !slices.Contains(fillers, part):
			return 0, 0, 0, errNoDate
		}
	}
	switch {
	case len(digits) != 3-min(month, 1):
		return 0, 0, 0, errNoDate
	case len(digits[0]) == 4:
		return number(digits[0]), cmp.Or(month, number(digits[1])), number(digits[len(digits)-1]), nil
	}
	switch y = number(digits[len(digits)-1]); {
	case y >= 100:
	case month == 0 && strings.Contains(day, "-"):
		return 0, 0, 0, errors.New("could have its year first or last; write the year with four digits")
	case y < 70:
		y += 2000
	default:
		y += 1900
	}
	if month > 0 {
		return y, month, number(digits[0]), nil
	}
	first, second := number(digits[0]), number(digits[1])
	order := ""
	switch {
	case first == second:
		return y, first, first, nil
	// Nobody writes the month first with dots.
	case first > 12, second <= 12 && strings.Contains(day, "."):
		order = "dmy"
	case second > 12:
		order = "mdy"
	}
	if _, known := d.seen[order]; !known && line > 0 && min(first, second) <= 12 {
		if d.seen == nil {
			d.seen = map[string]string{}
		}
		d.seen[order] = fmt.Sprintf("%s on line %d", text, line)
	}
	if cmp.Or(d.order, order) == "mdy" {
		return y, first, second, nil
	}
	return y, second, first, nil
}

// parseNumber tells the ways of counting apart by their size, for the years that links are from.
func (d *dates) parseNumber(text string) (moment, error) {
	n, _ := strconv.ParseFloat(text, 64) // The pattern has checked it.
	switch {
	case n >= 1e11 && n < 2.6e14:
		return moment{time.UnixMilli(int64(n)), false, true}, nil
	case n >= 1e8 && n < 1e11:
		return moment{time.UnixMilli(int64(n * 1000)), false, true}, nil
	case n >= 1e4 && n < 3e6:
		// A spreadsheet's days.
		if d.from1904 {
			n += 1462
		}
		return moment{Time: time.Date(1899, 12, 30+int(n), 0, 0, int((n-float64(int(n)))*86400+0.5), 0, d.zone), wholeDay: n == float64(int(n))}, nil
	}
	t, err := time.ParseInLocation("20060102", text, d.zone)
	if err != nil {
		return moment{}, errNoDate
	}
	return moment{Time: t, wholeDay: true}, nil
}

// settle decides the order of day and month, once every date has been seen.
func (d *dates) settle() error {
	dayFirst, monthFirst, open := d.seen["dmy"], d.seen["mdy"], d.seen[""]
	switch {
	case d.order != "":
	case dayFirst != "" && monthFirst != "":
		return fmt.Errorf("the date %s has the day first, and %s the month; mend them, or choose with --date-order dmy or mdy", dayFirst, monthFirst)
	case dayFirst != "":
		d.order = "dmy"
	case monthFirst != "":
		d.order = "mdy"
	case open != "":
		return fmt.Errorf("the date %s is ambiguous: is the day first or the month? Say so with --date-order dmy or --date-order mdy", open)
	}
	return nil
}
