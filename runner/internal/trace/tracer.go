// Package trace records what unmodified programs do with a GPU. A tracer is a small C library that is built where
// the program runs and loaded into it. Each API brings its own, and this package adds the part that writes records.
// Read turns those records into spans.
package trace

import (
	"embed"
	"io/fs"
	"path"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

//go:embed native
var native embed.FS

// BuildScript builds a tracer in a folder that holds its Files, with the toolkit's variables set. It leaves the
// library in that folder, or fails with the reason as its last line.
const BuildScript = "sh build.sh"

// Files returns all the sources of an API's tracer.
func Files(api gpu.API) repro.Files {
	files := repro.Files{}
	add := func(sources fs.FS, pattern string) {
		names, _ := fs.Glob(sources, pattern) // embedded files cannot fail to read
		for _, name := range names {
			files[path.Base(name)], _ = fs.ReadFile(sources, name)
		}
	}
	add(native, "native/*")
	add(api.Tracer.Sources, "tracer/*")
	return files
}

// Variables returns what a traced attempt adds to its environment. libraryDir is where BuildScript ran and
// recordDir is an existing, writable folder, both as absolute paths that the program sees.
// Tracers that are on together share one recordDir. LD_PRELOAD is a list, so a case's own value
// belongs after this one.
func Variables(api gpu.API, libraryDir, recordDir string) map[string]string {
	env := map[string]string{"GPUREPRO_RECORDS": path.Join(recordDir, "records")}
	for _, name := range api.Tracer.LoadedBy {
		env[name] = path.Join(libraryDir, "libgpurepro-"+string(api.Need)+".so")
	}
	return env
}
