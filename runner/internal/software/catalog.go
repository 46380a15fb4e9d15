// Package software names the Python distributions and GPU libraries behind the files that a command used.
package software

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"gpurepro/repro"
)

const (
	// maxFiles bounds the work for one command, whose notes could name any number.
	maxFiles = 2000
	// maxDepth is how far above a file its package's metadata is looked for.
	maxDepth = 8
	// maxFileBytes is how much of a file is read. It has room for the libraries that state their version.
	maxFileBytes = 64 << 20
)

// A Catalog reads the metadata that a command could read, and remembers it. It is for one goroutine.
type Catalog struct {
	onHost  func(string) (string, bool)
	folders map[string][]string
	sites   map[string][]*distribution
	known   map[string]repro.Software // by file
}

// NewCatalog takes a function that finds a command's path on the host, and refuses one that commands cannot see.
func NewCatalog(onHost func(path string) (string, bool)) *Catalog {
	return &Catalog{
		onHost: onHost, folders: map[string][]string{}, sites: map[string][]*distribution{},
		known: map[string]repro.Software{},
	}
}

// Identify names the software behind Python's imports and the mapped files, each name once. Distributions with
// compiled code come first and GPU libraries next, since a bug is most often theirs.
func (c *Catalog) Identify(imported, mapped []string) []repro.Software {
	var pure, compiled, gpu []repro.Software
	for _, file := range imported[:min(len(imported), maxFiles)] {
		pure = append(pure, c.remember(file, c.distributionSoftware))
	}
	for _, file := range mapped[:min(len(mapped), maxFiles)] {
		if isExtensionModule(file) {
			compiled = append(compiled, c.remember(file, c.distributionSoftware))
		} else {
			gpu = append(gpu, c.remember(file, c.librarySoftware))
		}
	}
	both := slices.DeleteFunc(slices.Clone(pure), func(s repro.Software) bool { return !slices.Contains(compiled, s) })
	var all []repro.Software
	for _, found := range slices.Concat(both, compiled, gpu, pure) {
		named := slices.ContainsFunc(all, func(s repro.Software) bool { return s.Name == found.Name })
		if found.IsBare() && !named {
			all = append(all, found)
		}
	}
	return all
}

// isExtensionModule takes in the libraries that a distribution's modules load, unless they are a GPU's.
func isExtensionModule(file string) bool {
	name := path.Base(file)
	return strings.Contains(name, ".cpython-") || strings.Contains(name, ".abi3.") ||
		strings.Contains(file, "-packages/") && libraryNamed(name) == nil
}

func (c *Catalog) remember(file string, identify func(string) repro.Software) repro.Software {
	if _, known := c.known[file]; !known {
		c.known[file] = identify(file)
	}
	return c.known[file]
}

// foldersAbove lists those of an absolute path, the nearest first.
func foldersAbove(file string) []string {
	var folders []string
	for folder := path.Dir(file); path.IsAbs(folder) && folder != "/" && len(folders) < maxDepth; {
		folders = append(folders, folder)
		folder = path.Dir(folder)
	}
	return folders
}

func (c *Catalog) list(folder string) []string {
	names, known := c.folders[folder]
	if known {
		return names
	}
	if found, ok := c.onHost(folder); ok {
		entries, _ := os.ReadDir(found)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	c.folders[folder] = names
	return names
}

// read gives nothing for what is not a plain file, such as a pipe that a package made.
func (c *Catalog) read(file string, limit int64) string {
	found, ok := c.onHost(file)
	if info, err := os.Stat(found); !ok || err != nil || !info.Mode().IsRegular() {
		return ""
	}
	opened, err := os.Open(found)
	if err != nil {
		return ""
	}
	defer opened.Close()
	var content strings.Builder
	io.Copy(&content, io.LimitReader(opened, limit))
	return content.String()
}
