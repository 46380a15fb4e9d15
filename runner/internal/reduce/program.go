// Package reduce searches for the smallest part of some source files that a judge still accepts. It only deletes.
//
// Files are read as trees of units: functions, blocks, statements and the items of lists. The reading is rough, since
// a mistake costs no more than a candidate that fails. What it knows of names spares the judge most such candidates.
package reduce

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"gpurepro/repro"
)

// maxFileBytes bounds the files that are taken apart. A larger one stays whole or goes.
const maxFileBytes = 256 << 10

var (
	cLikeExtensions = strings.Fields(`.c .cc .cpp .cxx .cu .cuh .cl .h .hh .hpp .hxx .inc .inl .hip .ptx .metal
		.glsl .comp .vert .frag .geom .tesc .tese .mesh .task .rgen .rchit .rmiss .hlsl .hlsli .slang .wgsl`)
	lineExtensions = strings.Fields(".cmake .mk .sh .jl .f90")
	buildFiles     = strings.Fields("cmakelists.txt makefile")
)

// A Program is source files, taken apart.
type Program struct {
	files   []*file
	units   []*unit // each after its parent
	globals *scope  // that all C-like files share
}

type file struct {
	name  string
	text  []byte
	root  *unit
	owner []*unit // of each byte; nil for the space between tokens
	// filler marks the quotes and line ends around a kernel in a string. Alone, they do not keep a line.
	filler map[int]bool
}

// A unit is a part of a file that can be deleted as a whole.
type unit struct {
	id       int
	file     *file
	parent   *unit
	children []*unit
	tokens   []token // its own, without those of its children
	start    int
	scope    *scope

	defines  []string
	mentions []string // names that it may refer to, such as a member's, or a kernel's in a string
	links    []link
	body     []*unit // if there is one, the unit goes when all of it has
	head     *unit   // the if of an else, or the try of a handler
	checker  string  // the function or macro that it wraps around a call
	comma    int     // where the comma after an item is, if that must go when the item becomes the last; or 0

	passive   bool // it has no effect unless something refers to it
	prototype bool
	unset     bool // a variable that has no value until something writes it
	function  bool
	loop      bool
	wraps     bool // its children can stand without it
	fixed     bool // it goes only along with something else
	pinned    bool // it never goes
}

// A link says that a unit cannot stand without one of some others.
type link struct {
	oneOf  []*unit
	refers bool // by a name, which makes them used
}

// Parse takes the files apart. Those that the commands name are never deleted as a whole.
func Parse(ctx context.Context, files repro.Files, commands string) (_ *Program, err error) {
	defer func() { // The files may be any text at all, and no slip in reading one is worth an agent's other runs.
		if slip := recover(); slip != nil {
			err = fmt.Errorf("the sources could not be taken apart: %v", slip)
		}
	}()
	p := &Program{globals: &scope{unordered: true}}
	for _, name := range files.Names() {
		f := &file{name: name, text: files[name], filler: map[int]bool{}}
		f.root = p.newUnit(f, nil, nil, 0)
		f.root.defines = []string{path.Base(name)}
		f.root.pinned = strings.Contains(commands, name) || slices.Contains(buildFiles, strings.ToLower(name))
		p.files = append(p.files, f)
	}
	var uses []use
	for _, f := range p.files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		uses = append(uses, p.parseFile(f)...)
	}
	resolve(uses)
	return p, nil
}

func (p *Program) parseFile(f *file) []use {
	base := strings.TrimSuffix(strings.ToLower(path.Base(f.name)), ".in")
	parser := &parser{program: p, file: f, declared: map[int]bool{}}
	var read func()
	switch extension := path.Ext(base); {
	case len(f.text) > maxFileBytes || !repro.IsText(f.text):
	case slices.Contains(cLikeExtensions, extension):
		read = func() { parser.readC(f.root, f.text, 0) }
	case extension == ".py":
		read = parser.readPython
	case slices.Contains(lineExtensions, extension) || slices.Contains(buildFiles, base):
		read = func() { parser.readLines(extension == ".cmake" || base == "cmakelists.txt") }
	}
	if read != nil {
		f.owner = make([]*unit, len(f.text))
		read()
	}
	p.protectKeptLines(f)
	return parser.uses
}

func (p *Program) newUnit(f *file, parent *unit, in *scope, start int) *unit {
	u := &unit{id: len(p.units), file: f, parent: parent, scope: in, start: start}
	p.units = append(p.units, u)
	if parent != nil {
		parent.children = append(parent.children, u)
	}
	return u
}

// filesNamed finds the roots of the files that a path may mean, from whatever folder.
func (p *Program) filesNamed(name string) (roots []*unit) {
	for _, f := range p.files {
		if path.Base(f.name) == path.Base(name) {
			roots = append(roots, f.root)
		}
	}
	return roots
}

func (u *unit) needs(oneOf ...*unit) {
	if len(oneOf) > 0 {
		u.links = append(u.links, link{oneOf: oneOf})
	}
}

// within is true of the unit itself too.
func (u *unit) within(other *unit) bool {
	for ; u != nil; u = u.parent {
		if u == other {
			return true
		}
	}
	return false
}

func (u *unit) startsWith(texts ...string) bool { return tokenAt(u.tokens, 0).is(texts...) }

func (f *file) lineOf(offset int) int { return 1 + bytes.Count(f.text[:offset], []byte("\n")) }

func (f *file) columnOf(offset int) int {
	return offset - bytes.LastIndexByte(f.text[:offset], '\n') - 1
}
