package propose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gpurepro/repro"
)

// A compilation is what the author's compile commands say that holds on any machine.
type compilation struct {
	compiler  string // without its folder and version
	flags     []string
	arch      []string // options that name the author's GPU
	libraries []string
	sources   []string // those that the repro has
	output    string
	stopAt    string   // an option such as -c, if nothing is linked
	leftOut   []string // options that name the author's folders, or that we do not know
}

// The options of gcc, clang and nvcc, by what becomes of them.
const (
	takesValue = `\A(-[oxDUILl]|-isystem|-include|-X(compiler|ptxas|linker)|-ccbin|` +
		`--?(arch|code|gencode|gpu-architecture|generate-code|` + nvccSettings + `))\z`
	namesArch   = `\A--?(arch|offload-arch|amdgpu-target|code|gencode|gpu-architecture|generate-code)\b`
	stopsEarly  = `\A(-[cS]|-dc|--?(ptx|cubin|fatbin|compile))\z`
	namesFolder = `\A(-I|-isystem|-include) ?`
	portable    = `\A(-O\w*|-g\w*|-G|-[DU] ?\w.*|-x \S+|-w|-W[\w=+-]+|-Wl,--[a-z-]+|-[fm][\w=,+-]+|` +
		`-pthread|-pedantic|-static[\w+-]*|(-X(compiler|ptxas|linker)|--?(` + nvccSettings + `))[ =][\w=,+ -]+|` +
		`--?(lineinfo|generate-line-info|use_fast_math|extended-lambda|expt-[\w-]+|device-debug))\z`

	nvccSettings = `std|rdc|cudart|maxrregcount|default-stream|ftz|fmad|prec-div|prec-sqrt|` +
		`relocatable-device-code|compiler-options|ptxas-options`
)

// compilation follows the first command that compiles, and the later ones up to that which links.
func (said commands) compilation(files repro.Files) compilation {
	compiling := keep(said, command.compiles)
	// A README may also show how to build other programs.
	ours := slices.IndexFunc(compiling, func(c command) bool {
		return slices.ContainsFunc(c.words, func(word string) bool { return files[path.Clean(word)] != nil })
	})
	var all compilation
	for _, c := range compiling[max(ours, 0):] {
		all.stopAt, all.output = "", ""
		all.read(c, files)
		if all.stopAt == "" {
			break
		}
	}
	return all
}

func (all *compilation) read(c command, files repro.Files) {
	if all.compiler != "nvcc" && all.compiler != "hipcc" {
		all.compiler = expression(`-[\d.]+\z`).ReplaceAllString(c.program(), "")
	}
	for rest := c.words[1:]; len(rest) > 0; {
		option := rest[:1]
		if matches(takesValue, rest[0]) && len(rest) > 1 {
			option = rest[:2]
		}
		rest = rest[len(option):]
		text := strings.Join(option, " ")
		if len(rest) == 0 || !strings.HasPrefix(rest[0], "-") {
			text = expression(`\b[.,]\z`).ReplaceAllString(text, "") // A sentence may end here.
			option = strings.SplitN(text, " ", len(option))
		}
		if !strings.ContainsAny(text, "-$./") {
			return // The command has ended, and prose goes on.
		}
		all.take(text, strings.Join(quoteAll(option), " "), files)
	}
}

func (all *compilation) take(text, quoted string, files repro.Files) {
	library, output := first(captures(`\A-l ?(\w[\w.+-]{0,63})\z`, text)), first(captures(`\A-o ?(.+)`, text))
	folder := path.Clean(expression(namesFolder).ReplaceAllString(text, ""))
	switch {
	case strings.Contains(text, "$"):
		all.leftOut = appendNew(all.leftOut, strings.Replace(text, "$", "", 1))
	case matches(stopsEarly, text):
		all.stopAt = text
	case matches(namesArch, text):
		all.arch = appendNew(all.arch, quoted)
	case matches(portable, text) && !strings.Contains(text, "plugin"),
		matches(namesFolder, text) && (folder == "." || hasPath(files, folder)):
		all.flags = appendNew(all.flags, quoted)
	case library != "":
		all.libraries = appendNew(all.libraries, library)
	case output != "":
		all.output = first(captures(`\A(\w[\w.-]{0,63})\z`, path.Base(output)))
	case isSource(text) && files[path.Clean(text)] != nil:
		all.sources = appendNew(all.sources, path.Clean(text))
	case !isSource(text) && !hasExtension(text, ".o"):
		all.leftOut = appendNew(all.leftOut, text)
	}
}

// program is the name of what is built, which must not replace a file or a folder of the repro.
func (all compilation) program(files repro.Files) string {
	name := cmp.Or(all.output, "main")
	for hasPath(files, name) {
		name += ".out"
	}
	return name
}

// hasPath reports whether there is a file or a folder of that name.
func hasPath(files repro.Files, name string) bool {
	return slices.ContainsFunc(files.Names(), func(file string) bool { return strings.HasPrefix(file+"/", name+"/") })
}
