package propose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

func (p *proposal) python(in project, scripts []string) {
	all := in.codeOf(scripts)
	p.title = entryOf(scripts, func(name string) bool {
		_, _, _, runs := in.said.runOf(name)
		return runs || in.code[name].hasString(`\A__main__\z`)
	})
	p.readInlineMetadata(in.text(p.title))
	p.readPackageLists(in)

	imports := importsOf(in, all)
	gpu := all.has(`\bcuda\b`) || all.hasString(`\A(cuda(:\d*)?|nccl|CUDAExecutionProvider)\z`)
	p.installImports(imports, gpu)
	if p.packages.IsZero() {
		p.need("cmd:python3")
	}
	if len(in.withExtension(".cu")) > 0 || all.has(`\bcpp_extension\b`) && all.has(`\bcuda_sources\b`) {
		p.need(repro.NeedCUDA)
	} else if gpu {
		p.need(repro.NeedNVIDIA)
	}
	if slices.Contains(p.needs, repro.NeedCUDA) {
		p.needs = keep(p.needs, func(n repro.Need) bool { return n != repro.NeedNVIDIA })
	}
	if slices.Contains(imports, "triton") || all.has(`\btorch\.compile\b`) {
		p.need("cmd:cc") // Triton compiles a launcher for each kernel.
	}
	if slices.ContainsFunc(imports, expression(`\A(torch|jax|tensorflow|vllm)\z`).MatchString) {
		p.timeout = "2m" // The import alone can take much of the usual limit.
	}
	p.setRun("python3 "+shellPath(p.title), in.said, p.title)
}

// importsOf lists the modules that come neither with Python nor with the repro.
func importsOf(in project, all code) []string {
	modules := captures(`(?:^|[;:])\s*from +(\w+)[\w.]* +import\b`, all.bare)
	for _, list := range captures(`(?:^|[;:])\s*import +([\w., ]+)`, all.bare) {
		modules = append(modules, captures(`(?:^|,) *(\w+)`, list)...)
	}
	present := strings.Fields(standardModules[strings.Index(standardModules, "\n"):])
	for _, name := range in.files.Names() {
		if in.isPython(name) {
			present = append(present, strings.Split(strings.TrimSuffix(name, path.Ext(name)), "/")...)
		}
	}
	modules = keep(modules, func(name string) bool { return name[0] != '_' && !slices.Contains(present, name) })
	return appendNew(nil, modules...)
}

// installImports adds the packages that the author's own lists lack.
func (p *proposal) installImports(imports []string, gpu bool) {
	listed := p.packages.Names()
	// A list may name a variant, such as cupy-cuda12x for cupy.
	isListed := func(family string) bool {
		return slices.ContainsFunc(listed, func(name string) bool { return strings.HasPrefix(name+"-", family+"-") })
	}
	var unknown []string
	for _, module := range imports {
		d, known := distributions[module]
		p.need(d.need)
		if isListed(pkgspec.Pip.Name(module)) || known && (isListed(pkgspec.Pip.Name(d.pip)) || isListed(d.conda)) {
			continue
		}
		if gpu {
			d = cmp.Or(gpuDistributions[module], d)
		}
		switch {
		case !known:
			unknown = append(unknown, module)
		case module == "triton" && slices.Contains(imports, "torch"): // PyTorch brings the Triton that suits it.
		case d.pip == "":
			p.packages.Conda = append(p.packages.Conda, d.conda)
		default:
			p.packages.Pip = append(p.packages.Pip, d.pip)
		}
	}
	if len(unknown) > 0 {
		p.note("No package is known for the import of %s. Add what provides it to pip.", words.List(unknown))
	}
	p.limitPackages(imports)
}

// maxPackages is what a manifest takes in one list.
const maxPackages = 100

// limitPackages cuts the listing of a whole environment down to what the code imports.
func (p *proposal) limitPackages(imports []string) {
	wanted := []string{"python"}
	for _, module := range imports {
		d := distributions[module]
		wanted = append(wanted, pkgspec.Pip.Name(module), pkgspec.Pip.Name(d.pip), d.conda)
	}
	for _, list := range []*[]string{&p.packages.Conda, &p.packages.Pip} {
		if count := len(*list); count > maxPackages {
			*list = keep(*list, func(spec string) bool {
				return slices.ContainsFunc(wanted, func(family string) bool {
					return strings.HasPrefix(pkgspec.Pip.Name(spec)+"-", family+"-")
				})
			})
			*list = (*list)[:min(len(*list), maxPackages)]
			p.note("A manifest takes %d packages, so of the %d that are listed, only the imported ones are here.",
				maxPackages, count)
		}
	}
}
