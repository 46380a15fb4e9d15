package share

import (
	"strings"

	"gpurepro/internal/fork"
	"gpurepro/internal/sourcediff"
	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

// isReply reports whether the subject is a fork's result. Any other run of the fork is shared as a run.
func (s Subject) isReply() bool {
	return s.Fork != nil && s.Fork.Outcome.IsAttempt() && (s.Fork.Run == "" || s.Fork.Run == s.Result.ID)
}

// withForksResult puts a fork's reason and warnings in the place of its run's, for a preview.
func (s Subject) withForksResult() Subject {
	if s.isReply() {
		s.Result.Reason, s.Result.Warnings, s.Result.Conclusion = s.Fork.Reason, s.Fork.Warnings, ""
	}
	return s
}

func forkTone(r fork.Result) tone {
	switch {
	case r.Outcome.Removes() && len(r.Warnings) > 0:
		return warn
	case r.Outcome.Removes():
		return good
	case r.Outcome == fork.NotAFix:
		return bad
	}
	return neutral
}

// forkCaveats keep a fork's verdict from passing for its original's, and tell of a confirmed fix.
func (s Subject) forkCaveats() (caveats []string) {
	switch {
	case s.Fork == nil || s.isReply() || s.Fork.Outcome == fork.Unchanged:
	case s.Fork.Outcome == fork.Variant:
		caveats = append(caveats, "A variant of another report.")
	default:
		caveats = append(caveats, "One run of a fork.")
	}
	if s.Fix != nil {
		caveats = append(caveats, "A fix is confirmed.")
	}
	return caveats
}

// reply is the post of a fork, for the thread that already has the original.
func (s Subject) reply(site Site) string {
	parts := claim(s.Fork)
	if m := s.Result.Machine; m != nil {
		parts = append(parts, "**Machine:** "+codeSpan(clip(s.ranOn(), 500)))
	}
	address := "The change, with its evidence: " + link(s.URL)
	if site == Discourse {
		address = s.URL // alone on its line, it becomes a preview
	}
	post := strings.Join(parts, "\n\n")
	const roomForWords = 200
	patch := postedPatch(s.Fork.Diff, site.maxPostBytes()-len(post)-len(address)-roomForWords)
	return strings.Join([]string{post, patch, address}, "\n\n") + "\n"
}

// postedFix is the part of an original's post that gives its confirmed fix. It leaves most room to the code.
func (s Subject) postedFix(site Site) string {
	if s.Fix == nil {
		return ""
	}
	return strings.Join(append(claim(s.Fix), postedPatch(s.Fix.Diff, site.maxPostBytes()/4)), "\n\n")
}

func claim(f *summary.Fork) []string {
	parts := []string{"**" + escapeText(clip(f.Headline, 300)) + ".** " + escapeText(clip(f.Reason, 1000))}
	for _, warning := range f.Warnings {
		parts = append(parts, "**Warning:** "+escapeText(clip(warning, 600)))
	}
	return parts
}

// postedPatch has the whole patch or none of it, since a part might hide a deleted check.
func postedPatch(diff sourcediff.Diff, room int) string {
	if patch := diff.Patch(); len(patch) < room && repro.IsText([]byte(patch)) {
		if block := codeBlock("diff", patch); len(block) < room {
			return block
		}
	}
	return "The patch is too large or not text, and so is only in the full report."
}

// addPatches gives a fork's bundle its change, and an original's its confirmed fix.
func (b *bundle) addPatches(s Subject) {
	if s.Fork != nil && len(s.Fork.Diff) > 0 {
		b.add("evidence/fork.json", indented(s.Fork.Result))
		b.add("evidence/change.patch", verbatim(s.Fork.Diff.Patch()))
	}
	if s.Fix != nil {
		b.add("fix.patch", verbatim(s.Fix.Diff.Patch()))
	}
}

// aboutPatches is what a bundle's README says of them.
func (s Subject) aboutPatches() (paragraphs []string) {
	if s.Fork != nil && len(s.Fork.Diff) > 0 {
		paragraphs = append(claim(s.Fork), "`evidence/change.patch` leads from the original to these sources.")
	}
	if s.Fix != nil {
		paragraphs = append(paragraphs, claim(s.Fix)...)
		paragraphs = append(paragraphs, "`patch -p1 -d repro < fix.patch` makes that change.")
	}
	return paragraphs
}
