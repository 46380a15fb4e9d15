// Package compilers adds flags to every call that a command makes of the host's compilers.
package compilers

import _ "embed"

//go:embed wrap.sh
var wrap string

// WithFlags returns a script in which the command's compilers get the flags, unless they only preprocess, and strip
// nothing. The flags must need no quoting.
func WithFlags(flags, command string) string {
	return "gpurepro_flags='" + flags + "'\n" + wrap + command
}
