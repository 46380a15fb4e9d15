// Package propose writes manifests and symptoms for authors, who need not learn the format first.
package propose

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"mvdan.cc/sh/v3/syntax"

	"gpurepro/internal/tidy"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

type proposal struct {
	Title string       `toml:"-"`
	Needs []repro.Need `toml:"needs"`
	Build string       `toml:"build,omitempty"`
	Run   string       `toml:"run"`
}

// maxTitleBytes keeps a title made from a long file name within the limit on titles.
const maxTitleBytes = 100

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
		files[name], _ = tidy.Code(name, content)
	}
	delete(files, repro.ManifestName)
	if _, err := repro.Load(files); err != repro.ErrNoManifest {
		return nil, err
	}
	var p proposal
	if sources := withExtension(files, ".cu", ".c", ".cpp", ".cc", ".cxx"); len(sources) > 0 {
		p = forCompiled(files, sources)
	} else if scripts := withExtension(files, ".py"); len(scripts) > 0 {
		p = forPython(files, scripts)
	} else {
		return nil, &repro.Problem{
			Message: "there is no .cu, .c, .cpp or .py file to build and run; add one, or a " + repro.ManifestName,
		}
	}
	commands, err := toml.Marshal(p)
	// The author will replace the title. It is in double quotes, so that theirs may have an apostrophe.
	return fmt.Appendf(nil, "title = %q\n%s%s", words.Clip(p.Title, maxTitleBytes), commands, symptomHint), err
}

func withExtension(f repro.Files, extensions ...string) []string {
	return slices.DeleteFunc(f.Names(), func(name string) bool { return !slices.Contains(extensions, path.Ext(name)) })
}

func concatenate(f repro.Files, names []string) []byte {
	var all []byte
	for _, name := range names {
		all = append(all, f[name]...)
	}
	return all
}

// shellPath quotes a checked file name as one shell word, which no command takes for an option.
func shellPath(name string) string {
	if strings.ContainsAny(name[:1], "-@") {
		name = "./" + name
	}
	quoted, _ := syntax.Quote(name, syntax.LangPOSIX) // fails only on unprintable characters
	return quoted
}
