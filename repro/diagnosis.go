package repro

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/suspects"
	"gpurepro/internal/words"
)

// A Finding is what the diagnosed case did under one suspect.
type Finding struct {
	Suspect string `json:"suspect"`
	Case    string `json:"case"`
	Tally
	// BrokeControl names a control that was not clean under the suspect. The symptom then went only
	// because something else broke, so the Outcome is Failed although the attempts are clean.
	BrokeControl string `json:"broke_control,omitempty"`
	// Unsettled says that the run ended before it had made all the attempts that a cure needs. The
	// Outcome is then Failed too.
	Unsettled bool `json:"unsettled,omitempty"`
}

// A Gathering is a step of a diagnosis that was run for its output, such as a sanitizer's.
type Gathering struct {
	Suspect string `json:"suspect"`
	Step    int    `json:"step"`
	Summary string `json:"summary"` // a sanitizer's last line and first message, or else what there is to read
	// Found is a sanitizer's first message. At is its place in the repro, if it names one.
	Found string `json:"found,omitempty"`
	At    string `json:"at,omitempty"`
}

// diagnosis lists the suspects in the order in which they were tried. Under each, the diagnosed
// case comes first, and any cases that it is compared with follow.
func (r *Record) diagnosis() []Finding {
	var findings []Finding
	for _, t := range r.Trials {
		if t.Suspect != "" && !slices.ContainsFunc(findings, func(f Finding) bool { return f.Suspect == t.Suspect }) {
			findings = append(findings, r.finding(t.Purpose))
		}
	}
	return findings
}

func (r *Record) finding(p Purpose) Finding {
	f := Finding{Suspect: p.Suspect, Case: p.Case, Tally: r.judge(p)}
	for _, c := range r.Repro.Cases {
		if c.Role != Control || f.Outcome != Clean {
			continue
		}
		if outcome := r.judge(Purpose{Case: c.Name, Suspect: p.Suspect}).Outcome; outcome != "" && outcome != Clean {
			f.Outcome, f.BrokeControl = Failed, c.Name
		}
	}
	if f.Outcome == Clean && r.cutShort() && r.Steps[len(r.Steps)-1].Suspect == p.Suspect {
		f.Outcome, f.Unsettled = Failed, true
	}
	return f
}

func (r *Record) cutShort() bool {
	return r.Finish != nil && (r.Finish.Incomplete || r.Finish.State != Finished)
}

// Describe says in a few words what the suspect did to the symptom.
func (f Finding) Describe() string {
	switch {
	case f.Unsettled:
		return fmt.Sprintf("symptom in 0 of %d, but the run ended before that was settled", len(f.Attempts))
	case f.BrokeControl != "":
		return "no symptom, but the control " + f.BrokeControl + " is no longer clean"
	case f.Outcome == Failed:
		return "the program failed in another way"
	default:
		return fmt.Sprintf("symptom in %d of %d", f.Shown, len(f.Attempts))
	}
}

func (r *Record) gatherings() []Gathering {
	var all []Gathering
	for _, step := range r.Steps {
		if step.Suspect == "" || step.End == nil || step.Build || !suspects.Named(step.Suspect).Gathers {
			continue
		}
		summary := words.Count(step.End.Lines, "line") + ", the program's own included; it " + step.Ending()
		last := step.End.LastLine
		sumsUp := last != nil && strings.HasPrefix(last.Text, "=====")
		if sumsUp {
			summary = strings.TrimLeft(last.Text, "= ")
		}
		gathered := Gathering{Suspect: step.Suspect, Step: step.Number, Summary: summary}
		if first := step.End.Complaint; first != nil {
			gathered.At = words.Clip(step.End.ComplaintAt, maxQuotedBytes)
			gathered.Found = bareFinding(first.Text, gathered.At)
			gathered.Summary = "“" + gathered.Found + "”"
			if gathered.At != "" {
				gathered.Summary += " at " + gathered.At
			}
			if sumsUp {
				gathered.Summary = summary + ", starting with " + gathered.Summary
			}
		}
		all = append(all, gathered)
	}
	return all
}

var (
	// aroundFinding is what sanitizers print before their messages, and the addresses after them.
	aroundFinding = regexp.MustCompile(
		`^(=+\d*=* *)?((ERROR|WARNING): )?| on (unknown address|address 0x|0x).*| \(pid=\d+\)$`)
	// brokenRule is in a message of Vulkan's validation layer, most of which is the addresses of objects.
	brokenRule = regexp.MustCompile(`Validation Error: \[ (\S+) \]`)
)

// bareFinding is a tool's message without its addresses, and without its place if that is given beside it.
func bareFinding(message, at string) string {
	if rule := brokenRule.FindStringSubmatch(message); rule != nil {
		return rule[1]
	}
	if place, fault, found := strings.Cut(message, ": runtime error: "); found && strings.HasPrefix(place, at+":") {
		return fault
	}
	return aroundFinding.ReplaceAllString(message, "")
}
