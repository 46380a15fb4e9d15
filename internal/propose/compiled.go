package propose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

// nvblasSettings is the least with which NVBLAS starts. It looks for the file in the working folder.
const nvblasSettings = `echo 'NVBLAS_CPU_BLAS_LIB libopenblas.so.0' >nvblas.conf && `

// compile proposes one call of a compiler.
func (p *proposal) compile(in project) {
	author := in.said.compilation(in.files)
	sources := p.chooseSources(in, author.sources)
	all := in.codeOf(append(in.withExtension(headerExtensions...), in.withIncluded(sources)...))
	libraries := librariesOf(all, author.libraries, in.remarks)
	named := author.compiler
	if named != "nvcc" && !fromToolkit(libraries) && usesHIP(sources, all, libraries) {
		named = "hipcc"
	}
	compiler := p.chooseCompiler(named, sources, fromToolkit(libraries))
	p.title = sources[0]
	p.needLibraries(libraries)
	if len(author.leftOut) > 0 {
		p.note("Left out of the compile command, as unknown or particular to one machine: %s",
			strings.Join(author.leftOut, " "))
	}

	flags := author.flags
	if compiler == "nvcc" && needsDeviceRuntime(all.bare) {
		if !strings.Contains(strings.Join(flags, " "), "rdc") {
			flags = append(flags, "-rdc=true")
		}
		if !hasLibrary(libraries, "cudadevrt") {
			libraries = append(libraries, library{name: "cudadevrt"})
		}
	}
	if all.has(header(`omp\.h`)) && !strings.Contains(strings.Join(flags, " "), "openmp") {
		flags = append(flags, passTo(compiler, "-Xcompiler ", "", "-fopenmp"))
	}
	for _, source := range sources {
		flags = append(flags, shellPath(source))
	}

	program := author.program(in.files)
	_, _, _, runs := in.said.runOf(program, "a.out")
	if !all.hasMain() || author.stopAt != "" && !runs {
		flags = slices.Concat([]string{cmp.Or(author.stopAt, "-c")}, author.arch, flags)
		p.build = compiler + " " + strings.Join(flags, " ")
		p.onlyBuilds()
		return
	}
	if compiler == "nvcc" {
		flags = slices.Insert(flags, 0, "-arch=native")
	}
	if len(author.arch) > 0 && compiler == "hipcc" {
		p.note("%s is left out, so that hipcc builds for the GPU that runs this.", strings.Join(author.arch, " "))
	} else if len(author.arch) > 0 && author.arch[0] != "-arch=native" {
		p.note("-arch=native stands for %s, so that any GPU can run this.", strings.Join(author.arch, " "))
	}
	flags = slices.Concat(flags, []string{"-o", program}, link(compiler, libraries))
	p.build = compiler + " " + strings.Join(flags, " ")
	if hasLibrary(libraries, "nvblas") && in.files["nvblas.conf"] == nil {
		p.build = nvblasSettings + p.build
		p.need("lib:openblas")
	}
	p.setRun("./"+program, in.said, program, author.output, "a.out")
}

// chooseSources leaves out a second program, and a source that another includes, since neither would link.
func (p *proposal) chooseSources(in project, named []string) []string {
	all := in.withExtension(sourceExtensions...)
	included := in.includedBy(in.withExtension(slices.Concat(sourceExtensions, headerExtensions)...))
	sources := keep(all, func(name string) bool { return !slices.Contains(included, path.Base(name)) })
	if len(sources) == 0 {
		sources = all
	}
	programs := keep(sources, func(name string) bool { return in.code[name].hasMain() })
	if len(programs) < 2 {
		return sources
	}
	chosen := cmp.Or(first(keep(named, func(name string) bool { return slices.Contains(programs, name) })), programs[0])
	others := keep(programs, func(name string) bool { return name != chosen })
	p.note("Not built, as each has a main of its own: %s.", words.List(others))
	return keep(sources, func(name string) bool { return !slices.Contains(others, name) })
}

// chooseCompiler takes the author's, unless the sources are beyond it.
func (p *proposal) chooseCompiler(named string, sources []string, usesToolkit bool) string {
	some := func(extensions ...string) bool {
		return slices.ContainsFunc(sources, func(name string) bool { return hasExtension(name, extensions...) })
	}
	compiler := cmp.Or(named, "cc")
	switch {
	case named == "hipcc":
		p.need(repro.NeedHIP)
		return named
	case some(".cu"), named == "nvcc", named == "" && usesToolkit:
		p.need(repro.NeedCUDA)
		return "nvcc"
	case some(".cpp", ".cc", ".cxx") && !strings.HasSuffix(compiler, "++"):
		compiler = map[string]string{"cc": "c++", "gcc": "g++", "clang": "clang++"}[compiler]
	}
	p.need(repro.Need("cmd:" + compiler))
	if usesToolkit {
		p.need(repro.NeedCUDA)
	}
	return compiler
}

func link(compiler string, libraries []library) []string {
	var options []string
	for _, lib := range libraries {
		if lib.name == "nvblas" { // The linker would drop a BLAS whose every function NVBLAS has too.
			options = append(options, passTo(compiler, "-Xlinker ", "-Wl,", "--no-as-needed"))
		}
		if lib.name != "cudart" || compiler != "nvcc" {
			options = append(options, "-l"+lib.name)
		}
	}
	return options
}

// passTo spells an option for a tool that the compiler calls.
func passTo(compiler, forNVCC, forOthers, option string) string {
	if compiler == "nvcc" {
		return forNVCC + option
	}
	return forOthers + option
}
