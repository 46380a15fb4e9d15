package share

import (
	"cmp"
	"fmt"
	"html"
	"path"
	"slices"
	"strings"

	"gpurepro/internal/details"
	"gpurepro/internal/stackview"
	"gpurepro/repro"
	"gpurepro/web/internal/source"
	"gpurepro/web/internal/summary"
)

// A Site is somewhere to post.
type Site string

// The sites, as URLs name them.
const (
	Discourse     Site = "discourse"
	GitHub        Site = "github"
	StackOverflow Site = "stackoverflow"
)

// Sites lists them in the order in which they are offered.
var Sites = []Site{Discourse, GitHub, StackOverflow}

// Name is what the site calls itself.
func (s Site) Name() string {
	return map[Site]string{Discourse: "Discourse", GitHub: "GitHub", StackOverflow: "Stack Overflow"}[s]
}

// maxPostBytes is the longest post that the site takes, less some space for the author's own words.
// It is counted in bytes, which are never fewer than the characters that a site counts.
func (s Site) maxPostBytes() int {
	return map[Site]int{Discourse: 32_000, GitHub: 65_536, StackOverflow: 30_000}[s] - 2000
}

// maxPostedSoftware is how many names a post's line of software has.
const maxPostedSoftware = 20

var languages = map[string]string{
	".cu": "cpp", ".cuh": "cpp", ".cpp": "cpp", ".cc": "cpp", ".cxx": "cpp", ".hpp": "cpp", ".hip": "cpp",
	".c": "c", ".h": "c", ".cl": "c", ".py": "python", ".sh": "sh", ".jl": "julia", ".toml": "toml",
	".comp": "glsl", ".vert": "glsl", ".frag": "glsl", ".glsl": "glsl", ".hlsl": "hlsl", ".wgsl": "wgsl",
}

// Post writes Markdown that stands alone if its link dies. It has at most two links, which is what
// Discourse allows a new user. Parts that do not fit are left out whole, and named.
func Post(s Subject, site Site) string {
	const roomForOmissions = 1000 // bytes kept free for the sentence that names what was left out
	if s.isReply() {
		return s.reply(site)
	}
	post := s.opening(site)
	var omitted []string
	add := func(name, part string) {
		if len(post)+len(part)+roomForOmissions > site.maxPostBytes() {
			omitted = append(omitted, name)
		} else if part != "" {
			post += "\n" + part + "\n"
		}
	}
	add("the description", s.postedAbout())
	add("the table of cases", s.table())
	add("the deciding lines", s.decidingLines())
	add("the fix", s.postedFix(site))
	add("the stacks", s.postedStacks())
	add("the generated code", s.postedCode())
	add("the commands", "**Commands**\n\n"+codeBlock("sh", s.commands()))
	sources := s.Record.Repro.Sources()
	names := sources.Names()
	// Code gets room before data does.
	slices.SortStableFunc(names, func(a, b string) int {
		return min(len(languages[path.Ext(b)]), 1) - min(len(languages[path.Ext(a)]), 1)
	})
	for _, name := range names {
		if content := sources[name]; repro.IsText(content) && len(content) < site.maxPostBytes() {
			add(codeSpan(clip(name, 40)), fileListing(name, string(content), site))
		} else {
			omitted = append(omitted, codeSpan(clip(name, 40)))
		}
	}
	if len(omitted) > 4 {
		omitted = append(omitted[:4], fmt.Sprintf("and %d more", len(omitted)-4))
	}
	if len(omitted) > 0 {
		post += "\nToo large or not text, and so only in the full report: " + strings.Join(omitted, ", ") + ".\n"
	}
	return post
}

func (s Subject) opening(site Site) string {
	reason := escapeText(clipReason(s.Result.Reason, 1000))
	verdict := append([]string{"**" + s.status() + ".**", reason}, s.caveats()...)
	parts := append([]string{"### " + escapeText(s.Title)}, s.sweepParagraphs()...)
	parts = append(parts, oneLine(strings.Join(verdict, " ")))
	for _, warning := range s.Result.Warnings {
		parts = append(parts, "**Warning:** "+escapeText(clip(warning, 600)))
	}
	if s.Result.Conclusion != "" {
		parts = append(parts, "**Diagnosis:** "+escapeText(clip(s.Result.Conclusion, 1000)))
	} else if broken := stackview.Cases(s.Result); len(broken) > 0 {
		parts = append(parts, "**Where:** "+codeSpan(clip(broken[0].Sentence(), 600)))
	}
	parts = append(parts, s.shrinkParagraphs()...)
	if m := s.Result.Machine; m != nil {
		facts := []string{m.String(), m.Distribution, m.Compiler, strings.Join(m.Settings, " ")}
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		parts = append(parts, "**Machine:** "+codeSpan(clip(strings.Join(facts, " · "), 500)))
	}
	if software := details.SoftwareLine(s.software(), maxPostedSoftware); software != "" {
		parts = append(parts, "**Software:** "+codeSpan(clip(software, 1000)))
	}
	if site == Discourse {
		parts = append(parts, s.URL) // alone on its line, it becomes a preview
	} else {
		parts = append(parts, "Full report, with its evidence: "+link(s.URL))
	}
	if thread := s.Record.Repro.Source; thread != "" && len(thread) < 500 {
		parts = append(parts, "First reported at "+link(thread))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// table lists the cases with their outcomes, and then their details. A case's name has no "|", so it is safe in a
// cell, where a detail is not.
func (s Subject) table() string {
	rows := []string{"| Case | Role | Outcome |", "|---|---|---|"}
	var notes []string
	software := s.software()
	for _, c := range s.cases() {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", codeSpan(c.Name), c.Role, c.Phrase()))
		if differing := details.Leading(software, c.Name).Differing; len(differing) > 0 {
			notes = append(notes, "- "+codeSpan(c.Name)+" · Ran on "+codeSpan(strings.Join(differing, ", ")))
		}
		for _, d := range c.Details() {
			notes = append(notes, "- "+codeSpan(c.Name)+" · "+escapeText(clip(d.Name+": "+d.Value, 500)))
		}
	}
	return strings.TrimSpace(strings.Join(rows, "\n") + "\n\n" + strings.Join(notes, "\n"))
}

func (s Subject) decidingLines() string {
	var lines []string
	for _, c := range s.cases() {
		attempt, _ := c.Deciding()
		if len(attempt.Clues) > 0 {
			lines = append(lines, "["+c.Name+"]")
		}
		for _, clue := range attempt.Clues[:min(len(attempt.Clues), summary.MaxClues)] {
			line := clip(oneLine(clue.Text), 300)
			if clue.Remark != "" {
				line += "    (" + clip(oneLine(clue.Remark), 150) + ")"
			}
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	if len(lines) == 0 || s.Result.State != repro.Finished {
		return ""
	}
	return "**Deciding lines**\n\n" + codeBlock("text", strings.Join(lines, "\n"))
}

// commands is what a reader would type. A build or symptom is given once for the cases that share it.
func (s Subject) commands() string {
	paragraphs := []string{fmt.Sprintf("# Timeout: %s for each attempt", s.Record.Repro.Timeout)}
	if values := source.Assignments(s.Record.Values); len(values) > 0 {
		paragraphs = append(paragraphs, "export "+strings.Join(values, " "))
	}
	var lastBuild, lastSymptom, lastPackages string
	for _, c := range s.Record.Repro.Cases {
		lines := []string{"# " + describeCase(c)}
		if symptom := s.symptom(c); symptom != lastSymptom && symptom != "" {
			lines, lastSymptom = append(lines, "# Symptom: "+clip(symptom, 600)), symptom
		}
		if packages := describePackages(c.Packages); packages != lastPackages {
			lines = append(lines, "# Packages: "+clip(cmp.Or(packages, "none"), 1000))
			lastPackages, lastBuild = packages, ""
		}
		if build := withEnv(c.Env, c.Build); build != lastBuild && build != "" {
			lines, lastBuild = append(lines, build), build
		}
		paragraphs = append(paragraphs, strings.TrimSpace(strings.Join(append(lines, withEnv(c.Env, c.Run)), "\n")))
	}
	return strings.Join(paragraphs, "\n\n")
}

// describeCase names a case, and says how its attempts are made.
func describeCase(c repro.Case) string {
	text := fmt.Sprintf("%s (%s)", c.Name, c.Role)
	if c.Repeat > 1 {
		text += fmt.Sprintf(", %d times", c.Repeat)
	}
	if c.Warm {
		text += ", after an unjudged warm-up that fills HOME"
	}
	if c.StopAfter > 0 {
		text += fmt.Sprintf(", stopped after %s", c.StopAfter)
	}
	if c.CleanExit != 0 {
		text += fmt.Sprintf(", clean with exit status %d", c.CleanExit)
	}
	return text
}

// withEnv sets variables for a command. It uses a subshell, since "A=1 a && b" would set A for neither b nor a's
// own arguments.
func withEnv(env map[string]string, command string) string {
	if len(env) == 0 || command == "" {
		return command
	}
	if strings.ContainsAny(command, "#\n") {
		command += "\n"
	}
	return "(export " + strings.Join(source.Assignments(env), " ") + "; " + command + ")"
}

// fileListing shows one file. Only GitHub gets it folded: Stack Overflow has no folding, and Discourse scrolls long
// blocks.
func fileListing(name, content string, site Site) string {
	block := codeBlock(cmp.Or(languages[path.Ext(name)], "text"), content)
	if site == GitHub {
		return "<details><summary><code>" + html.EscapeString(name) + "</code></summary>\n\n" + block + "\n\n</details>"
	}
	return "**File** " + codeSpan(name) + "\n\n" + block
}
