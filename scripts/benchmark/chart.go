package main

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// charted matches a row of the output that has a peer and a target: its measure, peer, ratio, sign and bound.
var charted = regexp.MustCompile(`^(\S.*?)  +\S+ \S+  +(.+?): \S+ \S+  +([\d.]+)  +([≤≥]) ([\d.]+)`)

// drawChart turns the output of some runs into bars of their ratios, each with a mark at its target.
func drawChart(output io.Reader, svg io.Writer) {
	const width, left, top, step, perUnit = 900, 470, 40, 26, 70
	var bars strings.Builder
	y := top
	for lines := bufio.NewScanner(output); lines.Scan(); {
		row := charted.FindStringSubmatch(lines.Text())
		if row == nil || row[2] == "small" {
			continue
		}
		ratio, _ := strconv.ParseFloat(row[3], 64) // The pattern has checked both.
		bound, _ := strconv.ParseFloat(row[5], 64)
		colour := "#2a7f62"
		if strings.HasSuffix(lines.Text(), "MISSED") {
			colour = "#c4552d"
		}
		end := left + min(ratio, 5.5)*perUnit
		fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-10, y+13, html.EscapeString(row[1]+" / "+row[2]))
		fmt.Fprintf(&bars, `<rect x="%d" y="%d" width="%.0f" height="18" fill="%s"/>`, left, y, end-left, colour)
		fmt.Fprintf(&bars, `<path d="M%.0f %dv24" stroke="#111" stroke-width="2"/>`, left+bound*perUnit, y-3)
		fmt.Fprintf(&bars, `<text x="%.0f" y="%d">%s (%s %s)</text>`+"\n", max(end, left+bound*perUnit)+8, y+13, row[3], row[4], row[5])
		y += step
	}
	fmt.Fprintf(svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="22" font-weight="bold">Ratio to the peer. The mark is the target; orange misses it.</text>
%s</svg>
`, width+60, y+10, left, bars.String())
}
