package draft

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"slices"
	"strings"

	"gpurepro/repro"
)

const (
	// sizeFactor is how many times a repro's limits a form may be, and still be shown again whole with
	// its refusal. A browser doubles line ends, and opaque files travel as base64.
	sizeFactor = 3
	// partsPerFile counts a file's name and its content, and otherParts allows for the remaining fields.
	partsPerFile = 2
	otherParts   = 10
)

// ErrCut says that a form was too large even to be sent back, or broke off.
var ErrCut = errors.New("the form was cut short")

// A Form is a draft as the editor posted it.
type Form struct {
	Draft
	Action string // the button
	// Refused says why an upload was left out. Uploads are dropped before typed text, since their
	// owner still has the file.
	Refused error
}

// Read takes the parts in order: a "name" begins a file, and "text" or "base64" fills it.
// With ErrCut it returns what came before.
func Read(parts *multipart.Reader, limits repro.Limits) (Form, error) {
	var form Form
	room := sizeFactor * int64(limits.Bytes)
	for range partsPerFile*sizeFactor*limits.Files + otherParts {
		part, err := parts.NextPart()
		if err == io.EOF {
			return form, nil
		} else if err != nil {
			break
		}
		if part.FormName() == "upload" {
			if form.upload(part, limits) != nil {
				break
			}
			continue
		}
		content, err := io.ReadAll(io.LimitReader(part, room+1))
		room -= int64(len(content))
		if err != nil || room < 0 || form.set(part.FormName(), content) != nil {
			break
		}
	}
	return form, ErrCut
}

func (f *Form) set(field string, content []byte) (err error) {
	last := &File{}
	if len(f.Files) > 0 {
		last = &f.Files[len(f.Files)-1]
	}
	switch field {
	case "name":
		f.Files = append(f.Files, File{Name: strings.TrimSpace(string(content))})
	case "text":
		last.Content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
		last.Opaque = !repro.IsText(last.Content)
	case "base64":
		last.Content, err = base64.StdEncoding.AppendDecode(nil, content)
		last.Opaque = true
	case "unlisted":
		f.Unlisted = true
	case "once": // A script adds a second one, which does not outlast a visit to another page.
		f.Once = cmp.Or(f.Once, string(content))
	case "parent":
		f.Parent = string(content)
	case "values":
		f.Values = string(content)
	case "action":
		f.Action = string(content)
	}
	return err
}

func (f *Form) upload(part *multipart.Part, limits repro.Limits) error {
	name, room := part.FileName(), limits.Bytes-f.Size()
	if name == "" { // no file was chosen
		return nil
	}
	content, err := io.ReadAll(io.LimitReader(part, int64(room)+1))
	var exceeded string
	switch {
	case err != nil:
		return err
	case repro.Size(len(content)) > room:
		exceeded = limits.Bytes.String()
	case len(slices.DeleteFunc(slices.Clone(f.Files), File.Blank)) >= limits.Files:
		exceeded = fmt.Sprint(limits.Files, " files")
	default:
		f.Files = append(f.Files, NewFile(name, content))
		return nil
	}
	if f.Refused == nil {
		message := fmt.Sprintf("%.80q was left out, because with it the repro passes the limit of %s", name, exceeded)
		f.Refused = &repro.Problem{Message: message}
	}
	return nil
}
