// Package draft holds a repro while it is being edited, when it may be wrong in any way.
package draft

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/propose"
	"gpurepro/internal/tidy"
	"gpurepro/repro"
)

// A Draft is all that the editor's form holds.
type Draft struct {
	Parent string // the report that it was forked from
	Files  []File
	Values string // a line of NAME=VALUE for each parameter that is not to have its default

	Unlisted bool
	Once     string // tells this draft from others with the same files, and stays with it until it is submitted
}

// A File of a draft may have any name, even that of another file.
type File struct {
	Name    string
	Content []byte
	// Opaque marks content that a text area would change: it is not text, or its line ends are data.
	Opaque bool
}

// NewFile takes a file that was saved elsewhere.
func NewFile(name string, content []byte) File {
	content, _ = tidy.CodeOrShader(name, content)
	return File{Name: name, Content: content, Opaque: !repro.IsText(content) || bytes.ContainsRune(content, '\r')}
}

// From starts a draft with the given files, the manifest last.
func From(files repro.Files) Draft {
	var d Draft
	for _, name := range files.Names() {
		d.Files = append(d.Files, NewFile(name, files[name]))
	}
	if i := d.Index(repro.ManifestName); i >= 0 {
		manifest := d.Files[i]
		d.Files = append(slices.Delete(d.Files, i, i+1), manifest)
	}
	return d
}

// Fork starts a draft from a repro, and keeps those values that are not its defaults.
func Fork(r *repro.Repro, values repro.Values) Draft {
	d := From(r.Files)
	for _, p := range r.Params {
		if value, given := values[p.Name]; given && value != p.Default {
			d.Values += p.Name + "=" + value + "\n"
		}
	}
	return d
}

// Index finds the last file of that name, or returns -1.
func (d Draft) Index(name string) int {
	for i, f := range slices.Backward(d.Files) {
		if f.Name == name {
			return i
		}
	}
	return -1
}

// Blank reports whether nothing was typed into the file.
func (f File) Blank() bool { return f.Name == "" && len(bytes.TrimSpace(f.Content)) == 0 }

// Repaired is the file without what a forum added to it. Data is left alone.
func (f File) Repaired() ([]byte, []tidy.PasteFlaw) {
	if _, code := tidy.CodeOrShader(f.Name, f.Content); !code || f.Opaque {
		return f.Content, nil
	}
	return tidy.Repair(f.Content)
}

// Tidy drops blank files, makes files of a post's code, and names pasted code after its language.
func (d *Draft) Tidy() {
	given := slices.DeleteFunc(d.Files, File.Blank)
	d.Files = nil
	reader := propose.NewReader()
	for _, f := range given {
		// Beside other files, one that has a name is meant as it is, like a README.
		if f.Name == "" || len(given) == 1 {
			if parts := reader.SplitPost(f.Name, f.Content); parts != nil {
				d.Files = append(d.Files, From(parts).Files...)
				continue
			}
		}
		if f.Name == "" {
			f.Name = reader.Name(f.Content)
		}
		d.Files = append(d.Files, f)
	}
}

// Size adds up the files.
func (d Draft) Size() (total repro.Size) {
	for _, f := range d.Files {
		total += repro.Size(len(f.Content))
	}
	return total
}

// Fits reports whether the draft is small enough to be a repro, and so worth a closer look.
func (d Draft) Fits(limits repro.Limits) bool {
	return len(d.Files) <= limits.Files && d.Size() <= limits.Bytes
}

func (d Draft) collect(content func(File) []byte) (repro.Files, error) {
	if len(d.Files) == 0 {
		return nil, &repro.Problem{Message: "there is no code yet; paste some, add files, or pick a starter"}
	}
	files := repro.Files{}
	for _, f := range d.Files {
		if err := files.Add(f.Name, content(f)); err != nil {
			return nil, &repro.Problem{
				File: f.Name, Message: "another file has this name; rename or remove one of them",
			}
		}
	}
	return files, nil
}

// Propose adds a manifest. It reads the repaired code, so that an #include in curly quotes still counts.
func (d *Draft) Propose() error {
	files, err := d.collect(func(f File) []byte {
		repaired, _ := f.Repaired()
		return repaired
	})
	if err != nil {
		return err
	}
	manifest, err := propose.Manifest(files)
	if err == nil {
		d.Files = append(d.Files, NewFile(repro.ManifestName, manifest))
	}
	return err
}

// Admit makes a repro of the draft as it stands, or returns a *repro.Problem.
func (d Draft) Admit(limits repro.Limits) (*repro.Repro, repro.Values, error) {
	files, err := d.collect(func(f File) []byte { return f.Content })
	if err != nil {
		return nil, nil, err
	}
	r, err := limits.Admit(files)
	if err != nil {
		return nil, nil, err
	}
	given := repro.Values{}
	for line := range strings.Lines(d.Values) {
		name, value, found := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		if found {
			given[name] = strings.TrimSpace(value)
		} else if name != "" {
			return nil, nil, &repro.Problem{Message: fmt.Sprintf("write the parameter value %.40q as NAME=VALUE", name)}
		}
	}
	values, err := r.Resolve(given)
	return r, values, err
}
