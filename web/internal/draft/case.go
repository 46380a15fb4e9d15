package draft

import (
	"cmp"
	"fmt"
	"slices"

	"gpurepro/internal/manifestedit"
	"gpurepro/repro"
)

// A Cursor is a place in one of a draft's files. Lines and columns count from 1, and columns are bytes.
type Cursor struct {
	File         string
	Line, Column int
}

// An AddedCase is a copy of the bug case, for the author to change.
type AddedCase struct {
	Name   string
	Role   repro.Role
	Cursor Cursor // at the end of its command
}

// copiedKeys are what a new case takes from the bug case, besides the command that is to be changed.
var copiedKeys = []string{"build", "env", "packages", "pip", "repeat", "warm", "stop_after", "clean_exit"}

// AddCase writes a control or a workaround into the manifest, which must be valid. It returns a *repro.Problem.
func (d *Draft) AddCase(role repro.Role) (*AddedCase, error) {
	if role != repro.Control && role != repro.Workaround {
		return nil, &repro.Problem{Message: "only a control or a workaround can be added"}
	}
	i := d.Index(repro.ManifestName)
	if i < 0 {
		return nil, repro.ErrNoManifest
	}
	code, err := repro.Load(repro.Files{repro.ManifestName: d.Files[i].Content})
	if err != nil {
		return nil, err
	}
	bug := code.Cases[slices.IndexFunc(code.Cases, func(c repro.Case) bool { return c.Role == repro.Bug })]
	manifest := manifestedit.New(d.Files[i].Content)
	added := &AddedCase{Name: freeName(code, role), Role: role, Cursor: Cursor{File: repro.ManifestName}}
	table := manifest.AddCase(added.Name, role)
	for _, key := range copiedKeys {
		if slices.Contains(manifest.Cases(), bug.Name) && manifest.Case(bug.Name).Has(key) {
			table.Set(key, manifest.Case(bug.Name).Get(key))
		}
	}
	commandKey := "run"
	if bug.Run == "" {
		commandKey = "build"
	}
	table.Set(commandKey, cmp.Or(bug.Run, bug.Build))
	added.Cursor.Line, added.Cursor.Column = table.Position(commandKey)
	d.Files[i].Content, err = manifest.Text()
	return added, err
}

func freeName(code *repro.Repro, role repro.Role) string {
	name := string(role)
	for number := 2; ; number++ {
		if _, taken := code.Case(name); !taken {
			return name
		}
		name = fmt.Sprint(role, "-", number)
	}
}
