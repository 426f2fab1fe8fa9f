// Package qr draws QR codes.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"github.com/yeqown/go-qrcode/v2"
)

// margin is the quiet zone that scanners need, in modules.
const margin = 4

// Code is a square of modules, row by row; true is dark.
type Code [][]bool

// New encodes text.
func New(text string) (Code, error) {
	encoded, err := qrcode.NewWith(text, qrcode.WithErrorCorrectionLevel(qrcode.ErrorCorrectionMedium))
	if err != nil {
		return nil, err
	}
	var modules collector
	err = encoded.Save(&modules)
	return modules.Code, err
}

type collector struct{ Code }

func (c *collector) Write(m qrcode.Matrix) error {
	c.Code = m.Bitmap()
	return nil
}

func (*collector) Close() error { return nil }

// PNG draws the code at least size pixels wide, with a whole number of them to a module.
func (c Code) PNG(size int) ([]byte, error) {
	side := len(c) + 2*margin
	scale := (size + side - 1) / side
	picture := image.NewPaletted(image.Rect(0, 0, side*scale, side*scale), color.Palette{color.White, color.Black})
	for y := range len(c) * scale {
		for x := range len(c) * scale {
			if c[y/scale][x/scale] {
				picture.SetColorIndex(x+margin*scale, y+margin*scale, 1)
			}
		}
	}
	var out bytes.Buffer
	err := png.Encode(&out, picture)
	return out.Bytes(), err
}

// SVG draws the code size pixels wide.
func (c Code) SVG(size int) []byte {
	side := len(c) + 2*margin
	out := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%[1]d" viewBox="0 0 %d %[2]d" shape-rendering="crispEdges">`+
		`<rect width="%[2]d" height="%[2]d" fill="#fff"/><path d="`, size, side)
	for y, row := range c {
		for x, dark := range row {
			if dark {
				out = fmt.Appendf(out, "M%d %dh1v1h-1z", x+margin, y+margin)
			}
		}
	}
	return append(out, `"/></svg>`+"\n"...)
}
