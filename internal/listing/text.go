package listing

import (
	"fmt"
	"strings"
)

// Text writes one form of every kernel that has it, with the source's lines in comments.
func (l Listing) Text(form Form) string {
	var text strings.Builder
	for _, k := range l.Kernels {
		if len(k.In(form)) == 0 {
			continue
		}
		fmt.Fprintf(&text, "// %s, in %s\n// %s\n", k.Name, k.Program, k.Describe())
		if k.Remark != "" {
			fmt.Fprintf(&text, "// %s\n", k.Remark)
		}
		var last Place
		for _, line := range k.In(form) {
			if line.File != "" && line.Place != last {
				fmt.Fprintf(&text, "    // %s\n", line.Place)
				last = line.Place
			}
			if line.Address != "" {
				fmt.Fprintf(&text, "    /*%s*/", line.Address)
			}
			fmt.Fprintln(&text, line.Indented())
		}
		fmt.Fprintln(&text)
	}
	return text.String()
}

// Indented sets all but labels in from the margin.
func (l Line) Indented() string {
	if strings.HasSuffix(l.Text, ":") {
		return l.Text
	}
	return "    " + l.Text
}

// DiffText writes the differences of every kernel, with - before a's lines and + before b's. It is empty with none.
func DiffText(a, b Listing, form Form) string {
	var text strings.Builder
	for _, pair := range Pairs(a, b) {
		changes := Diff(pair.In(form))
		if len(changes) > 0 {
			fmt.Fprintf(&text, "--- %s\n+++ %s\n", heading(pair.A), heading(pair.B))
		}
		for _, change := range changes {
			switch {
			case change.A && change.B:
				fmt.Fprintln(&text, " "+change.Indented())
			case change.A:
				fmt.Fprintln(&text, "-"+change.Indented())
			case change.B:
				fmt.Fprintln(&text, "+"+change.Indented())
			default:
				fmt.Fprintln(&text, "@@")
			}
		}
	}
	return text.String()
}

func heading(k *Kernel) string {
	if k == nil {
		return "no such kernel"
	}
	return k.Name + ": " + k.Describe()
}
