package testbed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// buildFolder holds the programs that are built for this package's tests.
var buildFolder string

// Main is for the TestMain of a package that uses Binary.
func Main(m *testing.M) {
	folder, err := os.MkdirTemp("", "gpurepro-testbed-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	buildFolder = folder
	m.Run()
}

// Path finds a file by its path from the root of the repository, from whichever folder the test was started in.
func Path(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(must(findRoot())(t), name)
}

var findRoot = sync.OnceValues(func() (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; folder != "/"; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder, nil
		}
	}
	return "", errors.New("this test reads the repository's files, so start it inside the repository")
})

// Binary is the path of the gpurepro under test. It is built once, unless GPUREPRO_TEST_BINARY
// names one, for a machine that has a GPU but no Go.
func Binary(t testing.TB) string {
	t.Helper()
	return must(buildOnce())(t)
}

var buildOnce = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("GPUREPRO_TEST_BINARY"); given != "" {
		return filepath.Abs(given)
	}
	if err := statSources(); err != nil {
		return "", err
	}
	path := temporaryPath("gpurepro")
	return path, build(".", path)
})

func temporaryPath(name string) string {
	if buildFolder == "" {
		panic("call testbed.Main from TestMain")
	}
	return filepath.Join(buildFolder, name)
}

// build compiles the program of the module that the folder lies in.
func build(folder, output string) error {
	compiler := exec.Command("go", "build", "-buildvcs=false", "-o", output, "gpurepro")
	compiler.Dir = folder
	compiler.Env = append(os.Environ(), "CGO_ENABLED=0")
	if printed, err := compiler.CombinedOutput(); err != nil {
		return fmt.Errorf("building gpurepro: %w\n%s", err, printed)
	}
	return nil
}

// statSources shows the program's files to go test, which watches only what a test imports or looks at itself.
// Otherwise it would answer from its cache after the program has changed.
func statSources() error {
	const format = `{{if and .Module .Module.Main}}{{.Module.GoMod}}
{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{.Dir}}{{end}}`
	listing, err := exec.Command("go", "list", "-e", "-deps", "-f", format, "gpurepro").Output()
	if err != nil {
		return fmt.Errorf("listing the sources of gpurepro: %w", err)
	}
	for name := range strings.Lines(string(listing)) {
		_, _ = os.Stat(strings.TrimSuffix(name, "\n")) // the build reports a file that is missing
	}
	return nil
}
