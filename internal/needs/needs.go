// Package needs is the table of what a manifest may ask of a machine: how each need is spelled and
// described, and how to tell whether a machine meets it.
package needs

import (
	"regexp"
	"strings"
)

// A Form is one way to spell a need: a prefix, and a value after it.
type Form struct {
	prefix  string
	value   *regexp.Regexp
	example string // of a value
	words   string // for a reader, with VALUE standing for the value and BOUNDS for its bounds

	check func(value string) error // for what the pattern cannot tell
	// metBy is nil when the machine's facts cannot tell, and the probe must.
	metBy func(machine Facts, n Need) bool
	// onlyToBuild is nil when even a program that was built elsewhere needs it.
	onlyToBuild func(run PrebuiltRun, value string) bool

	// Probe is a script that succeeds when the need, whose value is in $NEED, is met.
	Probe string
	// Volatile says that the probe's answer can change while the system's folders do not.
	Volatile bool
	// Feature is set for a form that agents of the first release do not know.
	Feature string
}

// A Need is a form with its value.
type Need struct {
	Form
	Value string
}

// Parse reads a need as a manifest spells it. An unknown one is described by its own text, and no
// machine's facts rule it out.
func Parse(text string) (need Need, known bool) {
	for _, form := range table {
		if value, found := strings.CutPrefix(text, form.prefix); found && form.value.MatchString(value) {
			return Need{Form: form, Value: value}, true
		}
	}
	return Need{Form: Form{words: "VALUE"}, Value: text}, false
}

// Examples spells each form once.
func Examples() []string {
	var examples []string
	for _, form := range table {
		examples = append(examples, form.prefix+form.example)
	}
	return examples
}

// Features lists those of the forms.
func Features() []string {
	var features []string
	for _, form := range table {
		if form.Feature != "" {
			features = append(features, form.Feature)
		}
	}
	return features
}

// Check refuses a value that has the right shape but no meaning.
func (n Need) Check() error {
	if n.check == nil {
		return nil
	}
	return n.check(n.Value)
}

// Describe says in words what the need asks for.
func (n Need) Describe() string {
	value := n.Value
	if strings.Contains(n.words, "BOUNDS") {
		value = strings.TrimRight(oneBound.ReplaceAllString(value, ""), ",")
	}
	return strings.NewReplacer("VALUE", value, "BOUNDS", n.Bounds().describe()).Replace(n.words)
}

// Facts are what is known of a machine without running anything on it.
type Facts struct {
	NVIDIA     bool
	Driver     string
	Toolkit    string
	Capability string
	GPUMemory  int64
	GPUs       int
	OpenCL     bool
	AMD        bool
	WorkingGPU bool
	// Works reports whether a device has passed the self-test of an API, which is named as its need is.
	Works func(api string) bool
}

// RuledOutBy reports whether the facts show that the machine lacks the need.
func (n Need) RuledOutBy(machine Facts) bool { return n.metBy != nil && !n.metBy(machine, n) }

// A PrebuiltRun is a run of programs that were built elsewhere.
type PrebuiltRun struct {
	NVIDIA   bool     // the machine has such a GPU
	Commands []string // the run command of each case
}

// OnlyToBuild reports whether such a run can do without the need.
func (n Need) OnlyToBuild(run PrebuiltRun) bool {
	return n.onlyToBuild != nil && n.onlyToBuild(run, n.Value)
}
