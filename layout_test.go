package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsPointOneWay(t *testing.T) {
	mayImport := map[string][]string{
		"repro":  {"internal"},
		"runner": {"repro", "internal"},
		"store":  {"repro", "migrations", "internal"},
		"web":    {"repro", "store", "static", "docs", "migrations", "internal"},
	}
	part := func(path string) string { return strings.Split(path+"/", "/")[1] }
	list := exec.Command("go", "list", "-tags", "cuda", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Stderr = t.Output()
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		allowed, ruled := mayImport[part(paths[0])]
		for _, imported := range paths[1:] {
			ours := strings.HasPrefix(imported, "gpurepro/") && part(imported) != part(paths[0])
			wrongWay := ours && ruled && !slices.Contains(allowed, part(imported))
			linksDriver := imported == "gorgonia.org/cu" && paths[0] != "gpurepro/runner/cuprobe"
			if wrongWay || linksDriver {
				t.Errorf("%s depends on %s", paths[0], imported)
			}
		}
	}
}
