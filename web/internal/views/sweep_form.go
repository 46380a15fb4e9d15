package views

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/store"
)

// otherPackage is the choice of a package that is typed in.
const otherPackage = "other"

// A SweepForm asks what to sweep a report over.
type SweepForm struct {
	Page
	Report  store.Report
	Options []sweep.Option // the first is chosen at first

	over          string // an optionKey, or otherPackage
	other, values Field
	bisect        bool
	problem       string // one that belongs to no field
}

func optionKey(o sweep.Option) string {
	if o.Kind.IsParam() {
		return "param:" + o.Name
	}
	return "package:" + o.Name
}

// Fill takes what was sent.
func (f *SweepForm) Fill(fields url.Values) {
	f.over, f.bisect = fields.Get("over"), fields.Has("bisect")
	f.other.Value, f.values.Value = fields.Get("package"), fields.Get("values")
}

// chosen is false for otherPackage.
func (f SweepForm) chosen() (sweep.Option, bool) {
	i := slices.IndexFunc(f.Options, func(o sweep.Option) bool { return f.over == "" || optionKey(o) == f.over })
	if i < 0 {
		return sweep.Option{}, false
	}
	return f.Options[i], true
}

// Request gives the sweep that the form asks for. Its error is a *repro.Problem.
func (f SweepForm) Request() (sweep.Request, error) {
	request := sweep.Request{Bisect: f.bisect}
	option, listed := f.chosen()
	switch {
	case option.Kind.IsParam():
		request.Param = option.Name
	case !listed && strings.TrimSpace(f.other.Value) == "":
		return request, &repro.Problem{Key: "package", Message: "name the package, such as numpy"}
	default:
		request.Package = cmp.Or(option.Name, f.other.Value)
	}
	for piece := range strings.SplitSeq(f.values.Value, ",") {
		if piece := strings.TrimSpace(piece); option.Kind == sweep.Choice && slices.Contains(option.Values, piece) {
			request.Values = append(request.Values, piece) // A choice may have spaces in it.
		} else {
			request.Values = append(request.Values, strings.Fields(piece)...)
		}
	}
	return request, nil
}

// Refuse puts a refusal's message beside the field that it is about. The problem may be nil.
func (f *SweepForm) Refuse(message string, problem *repro.Problem) {
	option, listed := f.chosen()
	switch {
	case problem != nil && option.Kind.IsParam() && problem.Key == option.Name:
		f.values.Problem = "each value of " + problem.Key + " " + problem.Message
	case problem != nil && problem.Key == "values":
		f.values.Problem = problem.Message
	case problem != nil && problem.Key == "package" && !listed:
		f.other.Problem = problem.Message
	default:
		f.problem = message
	}
}

// describeOption says where an option comes from, and what is tried when no list is given.
func describeOption(o sweep.Option) string {
	switch {
	case o.Kind.IsParam():
		return "A parameter, now " + safeText(o.Current) + ". Tries " + abridge(o.Values) + "."
	case o.Kind == sweep.Toolkit:
		return "The toolkit. Tries the machine’s own, and those that its driver and GPU can use."
	case o.Current == "":
		return "The OpenCL driver. Tries its latest minor releases from conda-forge, in place of the machine’s own."
	}
	return "The manifest has " + o.Current + ". Tries its latest minor releases."
}

func abridge(values []string) string {
	const atEachEnd = 3
	if len(values) > 2*atEachEnd+1 {
		values = slices.Concat(values[:atEachEnd], []string{"…"}, values[len(values)-atEachEnd:])
	}
	return safeText(strings.Join(values, ", "))
}
