// Package web holds the console's build, so that Go alone builds the program. `npm run build` here rewrites it.
package web

import "embed"

// Files has the build, under dist.
//
//go:embed dist
var Files embed.FS
