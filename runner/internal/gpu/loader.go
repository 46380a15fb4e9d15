package gpu

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Loader is the library through which programs reach an API that any vendor's driver may serve.
type Loader struct {
	// Drivers lists those that it would load under a command's variables. onHost finds a command's path for us.
	Drivers func(variables map[string]string, onHost func(path string) string) []Driver
	// Only returns the variables under which programs get one driver alone.
	Only func(Driver) map[string]string
	// First, if set, returns variables that should put a GPU's driver first, and keep the rest.
	First func(Driver) map[string]string
	// FirstGPU, if set, returns variables that may put one of a driver's several GPUs first.
	FirstGPU func(Device) map[string]string
	// ChosenBy has the beginnings of the names of the variables with which a repro chooses its own driver.
	ChosenBy []string

	// DriverPackages are the conda-forge packages that bring a driver. An environment with one points
	// DriversVariable into itself.
	DriverPackages  []string
	DriversVariable string
	// Packages are those that bring the loader itself.
	Packages []string
}

// A Driver is one that a Loader may load. The zero value leaves the choice to the loader.
type Driver struct {
	Registration string // the file that names it to the loader; empty if a variable does
	Library      string // a path, or a name for the dynamic linker
}

// IsFor goes by the names that makers and Mesa give their libraries, such as libGLX_nvidia and libvulkan_intel.
func (d Driver) IsFor(device Device) bool {
	return device.Maker != "" && strings.Contains(filepath.Base(d.Library), strings.ToLower(device.Maker))
}

// Files lists the driver's registration and library, under each name that leads to them.
func (d Driver) Files() (files []string) {
	for _, file := range []string{d.Registration, findLibrary(d.Library)} {
		if target, err := filepath.EvalSymlinks(file); err == nil && filepath.IsAbs(file) {
			files = append(files, filepath.Clean(file), target)
		}
	}
	return slices.Compact(files)
}

// Paths lists what a sandbox must show of the driver. It shows no more than it has to outside /opt, since a prefix
// such as ~/.local also holds its owner's private files.
func (d Driver) Paths() (paths []string) {
	home, _ := os.UserHomeDir()
	for _, file := range d.Files() {
		folder := filepath.Dir(file)
		switch names := strings.Split(folder, "/"); {
		case names[1] == "opt" && len(names) > 2:
			paths = append(paths, "/opt/"+names[2])
		case strings.Contains(filepath.Base(file), ".so") && len(names) > 2 && !strings.HasPrefix(home+"/", folder+"/"):
			// A driver loads libraries that lie beside it, and PoCL reads its headers from its share.
			paths = append(paths, folder, filepath.Join(folder, "../share/pocl"))
		case filepath.Base(folder) == "icd.d":
			paths = append(paths, folder)
		default:
			paths = append(paths, file)
		}
	}
	return paths
}

// findLibrary looks for a bare name in the folders that were added to the dynamic linker's own.
func findLibrary(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	folders := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))
	lists, _ := filepath.Glob("/etc/ld.so.conf.d/*.conf")
	for _, list := range lists {
		content, _ := os.ReadFile(list)
		folders = append(folders, strings.Split(string(content), "\n")...)
	}
	for _, folder := range folders {
		path := filepath.Join(strings.TrimSpace(folder), name)
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// Registrations lists the files with an extension in a command's folder. A path with that extension stands for itself.
func Registrations(path, extension string, onHost func(string) string) (files []string) {
	if strings.HasSuffix(path, extension) {
		return []string{path}
	}
	entries, _ := os.ReadDir(onHost(path))
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), extension) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files
}

// ReadRegistration gives nothing for what is not a small, plain file, such as a pipe that a package made.
func ReadRegistration(file string) []byte {
	const maxBytes = 64 << 10
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil
	}
	content, _ := os.ReadFile(file)
	return content
}

// MaySet reports whether a command or a source file may set a variable of ChosenBy: as NAME=value, or in quotes.
func (l *Loader) MaySet(text []byte) bool {
	return slices.ContainsFunc(l.ChosenBy, func(start string) bool {
		return bytes.Contains(text, []byte(start)) && regexp.MustCompile(start+`\w*[="']`).Match(text)
	})
}
