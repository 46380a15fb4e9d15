// Package docs holds the manual, so that a server can show the one that fits its own release.
package docs

import "embed"

// Files has the pages in Markdown, and the pictures and sample settings that they link to.
//
//go:embed *.md *.png deploy
var Files embed.FS
