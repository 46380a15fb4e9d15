package share

import (
	"net/url"
	"regexp"

	"gpurepro/internal/listing"
)

var notInFileName = regexp.MustCompile(`[^\w=-]+`)

// postedCode points to what a flag that cures changed in the SASS, or else to the first case's code.
func (s Subject) postedCode() string {
	if len(s.Result.Code) == 0 {
		return ""
	}
	what, query := "each kernel's PTX and SASS", url.Values{"case": {s.Result.Code[0].Case}}
	for _, g := range s.Result.Code {
		if _, hasBaseline := s.Result.CodeOf(g.Case, ""); hasBaseline && g.Suspect != "" {
			what = "what " + codeSpan(clip(g.Suspect, 100)) + " changed in the SASS"
			query = url.Values{"case": {g.Case}, "against_case": {g.Case}, "against_suspect": {g.Suspect}}
			break
		}
	}
	where := link(s.URL + "/code?" + query.Encode())
	if s.Record.Repro.Source != "" { // The post has its two links already.
		where = "the full report"
	}
	return "**Generated code:** see " + where + " for " + what + "."
}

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
