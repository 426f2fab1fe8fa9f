package formats

import "strings"

// isRisky reports whether a spreadsheet would run a cell, or whether it looks like one that Shield has changed.
func isRisky(cell string) bool {
	cell = strings.TrimLeft(cell, "' ")
	return cell != "" && strings.ContainsRune("=+-@\t\r\n＝＋－＠", []rune(cell[:min(len(cell), 4)])[0])
}

// Shield returns a cell that stays text in a spreadsheet.
func Shield(cell string) string {
	if isRisky(cell) {
		return "'" + cell
	}
	return cell
}

// unshield undoes Shield, and what other programs do to the same end.
func unshield(cell string) string {
	if strings.HasPrefix(cell, "'") && isRisky(cell) {
		return cell[1:]
	}
	return cell
}

// cellText returns what a cell stands for. ="007" is how a file makes a spreadsheet keep the zeros.
func cellText(cell string) string {
	if inner, kept := strings.CutPrefix(cell, `="`); kept && strings.Index(inner, `"`) == len(inner)-1 && inner != "" {
		return inner[:len(inner)-1]
	}
	return unshield(cell)
}
