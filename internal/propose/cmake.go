package propose

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"gpurepro/repro"
)

// A cmakeProject is what its lists say when read from top to bottom, with every branch taken.
type cmakeProject struct {
	project
	programs []cmakeProgram
	words    []string // every argument
	folders  []string // those that were read
}

type cmakeProgram struct {
	target, folder, name string
	sources              []string
}

func (p *proposal) cmake(in project) {
	build := "build"
	for hasPath(in.files, build) {
		build = "_" + build
	}
	lists := cmakeProject{project: in}
	variables := map[string]string{
		"CMAKE_BINARY_DIR": "/" + build, "PROJECT_BINARY_DIR": "/" + build,
		"CMAKE_SOURCE_DIR": "/", "PROJECT_SOURCE_DIR": "/",
	}
	lists.read(".", variables)
	p.title = cmp.Or(variables["PROJECT_NAME"], cmakeName)
	p.need("cmd:cmake", "cmd:make")
	cuda := p.needToolchain(in, strings.Join(lists.words, " "))

	configure := "cmake -S . -B " + build
	if program, found := lists.chooseProgram(); found && in.allC().hasMain() {
		if cuda && !strings.Contains(strings.Join(lists.words, " "), "CUDA_ARCHITECTURES") {
			configure += " -DCMAKE_CUDA_ARCHITECTURES=native"
		}
		file := path.Join(program.folder, program.name)[1:]
		p.setRun(quote("./"+file), in.said, file, program.name)
	} else if in.allC().hasMain() {
		p.note(noProgram, cmakeName)
	} else {
		p.onlyBuilds()
	}
	p.build = configure + " && cmake --build " + build + " -j4"
}

const noProgram = "%s does not show which program to start. Add a run command."

// needToolchain adds what a project needs, by its code and by the words of its build files.
func (p *proposal) needToolchain(in project, buildWords string) (cuda bool) {
	libraries := librariesOf(in.allC(), nil, buildWords)
	cuda = len(in.withExtension(".cu")) > 0 || fromToolkit(libraries) ||
		matches(`\b(CUDA(Toolkit)?|nvcc)\b`, buildWords)
	switch {
	case usesHIP(in.withExtension(sourceExtensions...), in.allC(), libraries) && !matches(`\b(CUDA|nvcc)`, buildWords):
		cuda = false
		p.need(repro.NeedHIP)
	case cuda:
		p.need(repro.NeedCUDA)
	case len(in.withExtension(".cpp", ".cc", ".cxx")) > 0:
		p.need("cmd:c++")
	default:
		p.need("cmd:cc")
	}
	p.needLibraries(libraries)
	return cuda
}

// read follows one folder's list. In its variables, a path from the root stands for one in the repro.
func (c *cmakeProject) read(folder string, variables map[string]string) {
	c.folders = append(c.folders, folder)
	built := path.Join(variables["CMAKE_BINARY_DIR"], folder)
	variables["CMAKE_CURRENT_BINARY_DIR"], variables["CMAKE_CURRENT_SOURCE_DIR"] = built, path.Join("/", folder)
	within := func(output string) string {
		if path.IsAbs(output) {
			return output
		}
		return path.Join(built, output)
	}
	text := expression(`(?s:#\[\[.*?\]\])|("[^"]*")|#.*`).ReplaceAllString(c.text(path.Join(folder, cmakeName)), "$1")
	for _, call := range expression(`^\s*(\w+)\s*\(((?:"[^"]*"|[^")])*)\)`).FindAllStringSubmatch(text, maxMatches) {
		arguments := strings.Fields(strings.ReplaceAll(substitute(call[2], variables), `"`, ""))
		if len(arguments) == 0 || strings.EqualFold(call[1], "message") {
			continue
		}
		c.words = append(c.words, arguments...)
		name, rest := arguments[0], arguments[1:]
		switch strings.ToLower(call[1]) {
		case "project":
			variables["PROJECT_NAME"] = name
			variables["CMAKE_PROJECT_NAME"] = cmp.Or(variables["CMAKE_PROJECT_NAME"], name)
		case "set":
			variables[name] = strings.Join(rest, " ")
		case "add_subdirectory":
			if inner := path.Join(folder, name); !slices.Contains(c.folders, inner) {
				c.read(inner, maps.Clone(variables))
			}
		case "add_executable", "cuda_add_executable":
			output := cmp.Or(variables["CMAKE_RUNTIME_OUTPUT_DIRECTORY"], variables["EXECUTABLE_OUTPUT_PATH"])
			program := cmakeProgram{target: name, name: name, folder: within(output), sources: rest}
			c.programs = append(c.programs, program)
		case "set_target_properties":
			if i := slices.IndexFunc(c.programs, func(p cmakeProgram) bool { return p.target == name }); i >= 0 {
				program := &c.programs[i]
				program.name = cmp.Or(after("OUTPUT_NAME", rest), program.name)
				program.folder = within(cmp.Or(after("RUNTIME_OUTPUT_DIRECTORY", rest), program.folder))
			}
		}
	}
}

// chooseProgram prefers one that the author runs, and then one that is not a test.
func (c *cmakeProject) chooseProgram() (cmakeProgram, bool) {
	known := keep(c.programs, func(p cmakeProgram) bool {
		return !strings.Contains(p.folder+p.name, "$") && !matches(`\A(IMPORTED|ALIAS)\z`, first(p.sources)) &&
			quote(p.folder+p.name) != ""
	})
	ranked := slices.Concat(
		keep(known, func(p cmakeProgram) bool {
			_, _, _, runs := c.said.runOf(p.name, path.Join(p.folder, p.name)[1:])
			return runs
		}),
		keep(known, func(p cmakeProgram) bool { return !matches(`(?i)test|bench`, p.target) }), known)
	if len(ranked) == 0 {
		return cmakeProgram{}, false
	}
	return ranked[0], true
}

// substitute puts in the values of ${NAME} and $(NAME). One that is unknown or very long stays as it is.
func substitute(text string, variables map[string]string) string {
	room := maxCommandBytes
	return expression(`\$[{(]\w+[})]`).ReplaceAllStringFunc(text, func(reference string) string {
		value, known := variables[reference[2:len(reference)-1]]
		if !known || len(value) > room {
			return reference
		}
		room -= len(value)
		return value
	})
}
