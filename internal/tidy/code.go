// Package tidy undoes the changes that editors and forums make to code.
package tidy

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var codeExtensions = strings.Fields(`.c .cc .cpp .cxx .cu .cuh .cl .h .hh .hpp .hip .ptx .f90
	.py .jl .sh .mk .cmake .toml .conf`)

var shaderExtensions = strings.Fields(".comp .vert .frag .geom .tesc .tese .glsl .hlsl .wgsl .slang .spvasm")

// CodeOrShader is Code, and takes shaders for code too. The first release did not, so this is only for files that
// can have no hash yet.
func CodeOrShader(name string, content []byte) (plain []byte, code bool) {
	if slices.Contains(shaderExtensions, strings.ToLower(path.Ext(name))) {
		name += ".c"
	}
	return Code(name, content)
}

// Code removes a byte-order mark, turns CRLF into LF and adds a missing final newline, so that the choice of
// editor changes no result. A file that is not code keeps its bytes, since they may be what causes the bug.
func Code(name string, content []byte) (plain []byte, code bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	text = bytes.TrimLeft(text, "\ufeff")
	if err != nil || len(text) == 0 || !isCode(name, text) {
		return content, false
	}
	return plainLines(text), true
}

// Text reads a file as its editor showed it, whatever its byte-order mark and line ends.
func Text(content []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return bytes.ReplaceAll(plainLines(bytes.TrimLeft(text, "\ufeff")), []byte("\r"), []byte("\n"))
}

func isCode(name string, text []byte) bool {
	base := strings.ToLower(path.Base(name))
	return slices.Contains(codeExtensions, path.Ext(base)) || base == "makefile" || base == "cmakelists.txt" ||
		bytes.HasPrefix(text, []byte("#!"))
}

func plainLines(text []byte) []byte {
	plain := make([]byte, 0, len(text)+1)
	for line := range bytes.Lines(text) {
		plain = append(append(plain, bytes.TrimRight(line, "\r\n")...), '\n')
	}
	return plain
}
