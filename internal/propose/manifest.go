// Package propose writes manifests and symptoms for authors, who need not learn the format first.
package propose

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"gpurepro/internal/tidy"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

type proposal struct {
	title      string
	needs      []repro.Need
	packages   repro.Packages
	env        map[string]string
	build, run string
	timeout    string
	notes      []string // what the author should know, such as what was left out
}

const (
	maxTitleBytes = 100 // A title that is made from a long file name stays within the limit on titles.
	maxNoteBytes  = 1000
	maxNotes      = 30
)

// symptomHint ends a proposed manifest, until WithSymptom replaces it.
const symptomHint = `
# Say what the bug looks like, or run once and pick it from the log.
# [symptom]
# output = 'illegal memory access'
`

// Manifest writes a manifest for code that came without one. It declares no symptom.
func Manifest(given repro.Files) ([]byte, error) {
	files := repro.Files{}
	for name, content := range given {
		plain, _ := tidy.CodeOrShader(name, content)
		files[name] = append([]byte{}, plain...) // An empty file is not a missing one.
	}
	delete(files, repro.ManifestName)
	if _, err := repro.Load(files); err != repro.ErrNoManifest {
		return nil, err
	}
	in, p := readProject(files), proposal{env: map[string]string{}}
	names := files.Names()
	sources, makefile := keep(names, isSource), first(keep(names, isMakefile))
	python, shell := keep(names, in.isPython), keep(names, in.isShell)
	switch {
	case len(python) > 0 && !in.codeOf(sources).hasMain(): // Any sources are the script's to compile.
		p.python(in, python)
	case files[cmakeName] != nil:
		p.cmake(in)
	case makefile != "":
		p.make(in, makefile)
	case len(sources) > 0:
		p.compile(in)
		p.buildShaders(in)
	case len(shell) > 0:
		p.shell(in, shell)
	case slices.ContainsFunc(names, isShader):
		p.shadersAlone(in, keep(names, isShader))
	default:
		return nil, &repro.Problem{Message: "there is no .cu, .c, .cpp, .py or .sh file to build and run; " +
			"add one, or a " + repro.ManifestName}
	}
	if heading := in.heading(); heading != "" {
		p.title = heading
	}
	return p.write()
}

func (p *proposal) need(needs ...repro.Need) {
	p.needs = appendNew(p.needs, keep(needs, func(n repro.Need) bool { return n != "" })...)
}

func (p *proposal) note(format string, args ...any) {
	p.notes = appendNew(p.notes, oneLine(fmt.Sprintf(format, args...), maxNoteBytes))
}

// oneLine keeps users' text from ending a comment or a string.
func oneLine(text string, maxBytes int) string {
	return strings.Join(strings.FieldsFunc(words.Clip(text, maxBytes), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	}), " ")
}

func (p *proposal) write() ([]byte, error) {
	keys, err := toml.Marshal(struct {
		Needs    []repro.Need      `toml:"needs,omitempty"`
		Packages []string          `toml:"packages,omitempty"`
		Pip      []string          `toml:"pip,omitempty"`
		Env      map[string]string `toml:"env,omitempty,inline"`
		Build    string            `toml:"build,omitempty"`
		Run      string            `toml:"run,omitempty"`
		Timeout  string            `toml:"timeout,omitempty"`
	}{
		Needs: p.needs, Packages: p.packages.Conda, Pip: p.packages.Pip,
		Env: p.env, Build: p.build, Run: p.run, Timeout: p.timeout,
	})
	// The author will replace the title. It is in double quotes, so that theirs may have an apostrophe.
	text := fmt.Appendf(nil, "title = %q\n%s", oneLine(p.title, maxTitleBytes), keys)
	if more := len(p.notes) - maxNotes; more > 0 {
		p.notes = append(slices.Clip(p.notes[:maxNotes]), fmt.Sprintf("There are %d more such notes.", more))
	}
	if len(p.notes) > 0 {
		text = fmt.Appendf(text, "\n# %s\n", strings.Join(p.notes, "\n# "))
	}
	return append(text, symptomHint...), err
}
