package software

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// headerBytes has room for the first fields of a distribution's metadata.
const headerBytes = 16 << 10

var (
	nameField    = regexp.MustCompile(`(?m)^Name: *(\S+)`)
	versionField = regexp.MustCompile(`(?m)^Version: *(\S+)`)
	moduleName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// A distribution is an installed Python package. Its metadata is read when first needed.
type distribution struct {
	name     string // as in its folder's name
	software func() repro.Software
	record   func() string   // its files, each after a newline; Debian's packages have none
	topLevel func() []string // the modules that it declares, or else its own name
}

// distributionsIn lists those whose metadata lies directly in a folder.
func (c *Catalog) distributionsIn(site string) []*distribution {
	all, known := c.sites[site]
	if known {
		return all
	}
	for _, name := range c.list(site) {
		if kind := path.Ext(name); kind == ".dist-info" || kind == ".egg-info" {
			stem, _, _ := strings.Cut(strings.TrimSuffix(name, kind), "-")
			all = append(all, c.newDistribution(stem, path.Join(site, name)))
		}
	}
	c.sites[site] = all
	return all
}

func (c *Catalog) newDistribution(name, folder string) *distribution {
	return &distribution{
		name: name,
		software: sync.OnceValue(func() repro.Software {
			header := cmp.Or(c.read(folder+"/METADATA", headerBytes), c.read(folder+"/PKG-INFO", headerBytes),
				c.read(folder, headerBytes))
			name, version := nameField.FindStringSubmatch(header), versionField.FindStringSubmatch(header)
			if name == nil || version == nil {
				return repro.Software{}
			}
			return repro.Software{Name: pkgspec.Pip.Name(name[1]), Version: version[1]}
		}),
		record: sync.OnceValue(func() string { return "\n" + c.read(folder+"/RECORD", maxFileBytes) }),
		topLevel: sync.OnceValue(func() []string {
			return strings.Fields(cmp.Or(c.read(folder+"/top_level.txt", headerBytes), strings.ToLower(name)))
		}),
	}
}

// has takes a path from the distribution's site.
func (d *distribution) has(file string) bool {
	if record := d.record(); record != "\n" {
		return strings.Contains(record, "\n"+file+",")
	}
	return slices.Contains(d.topLevel(), topModule(file))
}

// modules lists the top-level ones.
func (d *distribution) modules() []string {
	if d.record() == "\n" {
		return d.topLevel()
	}
	var modules []string
	for line := range strings.Lines(d.record()) {
		if file, _, _ := strings.Cut(line, ","); strings.HasSuffix(file, ".py") || strings.HasSuffix(file, ".so") {
			modules = append(modules, topModule(file))
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

func topModule(file string) string {
	if end := strings.IndexAny(file, "/."); end >= 0 {
		return file[:end]
	}
	return file
}

// distributionSoftware is zero for a file that belongs to no distribution.
func (c *Catalog) distributionSoftware(file string) repro.Software {
	for _, site := range foldersAbove(file) {
		within, all := strings.TrimPrefix(file, site+"/"), c.distributionsIn(site)
		// Most distributions are named after their module, which spares reading the lists of the others.
		i := slices.IndexFunc(all, func(d *distribution) bool {
			return strings.EqualFold(d.name, topModule(within)) && d.has(within)
		})
		if i < 0 {
			i = slices.IndexFunc(all, func(d *distribution) bool { return d.has(within) })
		}
		if i >= 0 {
			return all[i].software()
		}
	}
	return repro.Software{}
}

// Modules gives the distributions behind each top-level module on a search path, as in "numpy 2.4.0".
func (c *Catalog) Modules(searchPath []string) map[string]string {
	all := map[string]string{}
	for _, site := range slices.Backward(searchPath) { // an earlier folder hides a later one
		here := map[string][]string{}
		for _, d := range c.distributionsIn(site) {
			for _, module := range d.modules() {
				if moduleName.MatchString(module) && d.software().IsBare() {
					here[module] = append(here[module], d.software().String())
				}
			}
		}
		for module, software := range here {
			all[module] = strings.Join(slices.Compact(software), ", ")
		}
	}
	return all
}
