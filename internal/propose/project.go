package propose

import (
	"path"
	"slices"
	"strings"

	"gpurepro/internal/tidy"
	"gpurepro/repro"
)

// A project is the files of a repro that has no manifest, read for clues.
type project struct {
	files   repro.Files
	code    map[string]code // of each file in Python, C or a relative of C
	remarks string          // the prose, scripts and comments
	said    commands        // the commands in those
}

// maxSearchedBytes bounds the code and prose that one proposal searches, which keeps that quick.
const maxSearchedBytes = 512 << 10

func readProject(files repro.Files) project {
	in := project{files: files, code: map[string]code{}}
	names := keep(files.Names(), func(name string) bool {
		return isC(name) || in.isPython(name) || isProse(name) || in.isShell(name)
	})
	total, share := 0, maxSearchedBytes
	for _, name := range names {
		total += len(files[name])
	}
	if total > maxSearchedBytes {
		share /= len(names)
	}
	r := NewReader()
	var written, comments strings.Builder
	for _, name := range names {
		text := bothEnds(string(tidy.Text(files[name])), share)
		switch {
		case isC(name):
			in.code[name] = r.c(text)
		case in.isPython(name):
			in.code[name] = r.python(text)
		default:
			written.WriteString(text)
		}
		comments.WriteString(in.code[name].comments)
	}
	in.remarks = written.String() + comments.String()
	in.said = commandsIn(in.remarks)
	return in
}

// bothEnds cuts the middle out of a long text. Includes stand at the start, and main usually at the end.
func bothEnds(text string, size int) string {
	if len(text) <= size {
		return text
	}
	start, end := text[:size/2], text[len(text)-size/2:]
	return start[:strings.LastIndex(start, "\n")+1] + end[strings.Index(end, "\n")+1:]
}

// text reads a file as its author meant it, whatever an editor or a forum did to it.
func (in project) text(name string) string {
	repaired, _ := tidy.Repair(tidy.Text(in.files[name]))
	return string(repaired)
}

func (in project) isPython(name string) bool {
	return hasExtension(name, ".py") || path.Ext(name) == "" && in.startsWith(name, `#!.*\bpython`)
}

func (in project) isShell(name string) bool {
	return hasExtension(name, ".sh") || in.startsWith(name, `#!.*\b(ba|da|z)?sh\b`)
}

func (in project) startsWith(name, pattern string) bool {
	return expression(`\A` + pattern).Match(in.files[name])
}

func (in project) withExtension(extensions ...string) []string {
	return keep(in.files.Names(), func(name string) bool { return hasExtension(name, extensions...) })
}

func (in project) codeOf(names []string) code {
	var parts []code
	for _, name := range names {
		parts = append(parts, in.code[name])
	}
	return joinCode(parts)
}

// allC is all the code in C and its relatives.
func (in project) allC() code { return in.codeOf(keep(in.files.Names(), isC)) }

// includedBy lists what the files include, without folders.
func (in project) includedBy(names []string) []string {
	var included []string
	for _, name := range names {
		for _, target := range captures(header(`[^">\n]+`), in.code[name].bare) {
			included = appendNew(included, path.Base(target))
		}
	}
	return included
}

// withIncluded adds the sources that these or the headers include.
func (in project) withIncluded(sources []string) []string {
	included := in.includedBy(append(in.withExtension(headerExtensions...), sources...))
	return keep(in.withExtension(sourceExtensions...), func(name string) bool {
		return slices.Contains(sources, name) || slices.Contains(included, path.Base(name))
	})
}

// heading is the title of a pasted post, if it has one.
func (in project) heading() string {
	return first(captures(`\A\s*#+ +(\S.*)`, in.text(postName)))
}
