package share

import (
	"regexp"

	"gpurepro/internal/listing"
)

var notInFileName = regexp.MustCompile(`[^\w=-]+`)

// addCode writes each distinct listing as text, and a suspect's also as a diff against its case's.
func (b *bundle) addCode(s Subject) {
	for _, g := range listing.Groups(s.Result.Code) {
		found, err := listing.Of(s.Record, g.GeneratedCode)
		if err != nil {
			continue // The rest of the bundle is still of use.
		}
		name := "evidence/code/" + notInFileName.ReplaceAllString(g.Label(), "_")
		for _, form := range []listing.Form{listing.SASS, listing.PTX} {
			if text := found.Text(form); text != "" {
				b.add(name+"."+string(form), verbatim("// The code of "+g.Names()+"\n\n"+text))
			}
		}
		if baseline, known := s.Result.CodeOf(g.Case, ""); known && g.Suspect != "" {
			if unchanged, err := listing.Of(s.Record, baseline); err == nil {
				b.add(name+".sass.diff", verbatim(listing.DiffText(unchanged, found, listing.SASS)))
			}
		}
	}
}
