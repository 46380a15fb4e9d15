package devicecode

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"gpurepro/repro"
)

// A compiled function is one that a built file holds. It has SASS, PTX or both.
type compiled struct {
	repro.Kernel
	sass, ptx *function
}

// A build is the functions in the dumps of one folder.
type build struct {
	functions []compiled
	unread    int // functions that are in a file and in no dump, as when two sources share a name
}

// readBuild reads the dumps whose names begin with prefix. Each built file has a folder there.
func (r Request) readBuild(dumps map[string]string, prefix string, locate Locator) build {
	var b build
	names := slices.Sorted(maps.Keys(dumps))
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) || path.Base(name) != "name" {
			continue
		}
		folder := path.Dir(name)
		var sass []compiled
		var ptx []*function
		for _, file := range names {
			cubin, isSASS := strings.CutSuffix(file, ".cubin.sass")
			switch {
			case path.Dir(file) != folder:
			case isSASS:
				usage := readUsage(dumps[cubin+".cubin.usage"])
				for _, f := range readSASS(dumps[file], strings.TrimPrefix(path.Ext(cubin), "."), locate) {
					sass = append(sass, compiled{Kernel: usage[f.symbol], sass: f})
				}
			case path.Ext(file) == ".ptx":
				ptx = append(ptx, readPTX(dumps[file], locate)...)
			}
		}
		unread := readUsage(dumps[folder+"/all.usage"])
		_, relocatable := dumps[folder+"/relocatable"]
		for _, f := range r.choose(sass, ptx) {
			if f.sass == nil && len(sass) > 0 && relocatable {
				continue // The linker dropped it.
			}
			code := f.code()
			f.Name, f.Program, f.Arch = readable(code.symbol), dumps[name], code.arch
			b.functions = append(b.functions, f)
			delete(unread, code.symbol)
		}
		b.unread += len(unread)
	}
	return b
}

func (c compiled) code() *function {
	if c.sass != nil {
		return c.sass
	}
	return c.ptx
}

// staticPrefix is what separate compilation puts before a name that is private to its file.
var staticPrefix = regexp.MustCompile(`^__nv_static_\d+_\w+?_(_Z)`)

func readable(symbol string) string {
	return demangle.Filter(staticPrefix.ReplaceAllString(symbol, "$1"), demangle.NoRust, demangle.MaxLength(11))
}

// choose does as the driver does: it takes the best SASS that the GPU runs, or else the newest PTX that it can compile.
func (r Request) choose(sass []compiled, ptx []*function) []compiled {
	preferred := r.runnable()
	slices.SortStableFunc(sass, func(a, b compiled) int {
		return slices.Index(preferred, a.sass.arch) - slices.Index(preferred, b.sass.arch)
	})
	slices.SortStableFunc(ptx, func(a, b *function) int { return archNumber(b.arch) - archNumber(a.arch) })
	ptxOf := map[string][]*function{}
	for _, f := range ptx {
		ptxOf[f.symbol] = append(ptxOf[f.symbol], f)
	}

	var chosen []compiled
	archOf := map[string]string{}
	for _, c := range sass {
		if best := archOf[c.sass.symbol]; len(preferred) > 0 && best != "" && best != c.sass.arch {
			continue
		}
		archOf[c.sass.symbol] = c.sass.arch
		fits := func(f *function) bool { return archNumber(f.arch) <= archNumber(c.sass.arch) }
		if i := slices.IndexFunc(ptxOf[c.sass.symbol], fits); i >= 0 {
			c.ptx = ptxOf[c.sass.symbol][i]
		}
		chosen = append(chosen, c)
	}
	for _, f := range ptx {
		tooNew := len(preferred) > 0 && archNumber(f.arch) > archNumber(r.Capability)
		if f.isEntry && archOf[f.symbol] == "" && !tooNew {
			chosen, archOf[f.symbol] = append(chosen, compiled{ptx: f}), f.arch
		}
	}
	return chosen
}
