// Package sweep runs one repro over a package's versions or a parameter's values, and finds where the bug comes
// and goes. It does no I/O and keeps no state: all follows from a Plan and the runs so far, so a restart asks again.
//
// A caller makes a plan with New, and calls WithReleases if it NeedsReleases. Then, while there is a Next step, it
// runs that step's Variant and adds what Observe makes of the record. Result gives the sweep's object at any time.
package sweep

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

// A Request is a sweep as someone asks for it. It names either a package or a parameter.
type Request struct {
	Package string   `json:"package,omitempty"`
	Param   string   `json:"param,omitempty"`
	Values  []string `json:"values,omitempty"` // empty for the default list
	Bisect  bool     `json:"bisect,omitempty"`
}

// UnmarshalJSON takes values that are numbers as they were written, so that 12.10 stays apart from 12.1.
func (r *Request) UnmarshalJSON(data []byte) error {
	type plain Request
	given := struct {
		*plain
		Values []any `json:"values"`
	}{plain: (*plain)(r)}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&given)
	for _, value := range given.Values {
		switch value.(type) {
		case string, json.Number:
			r.Values = append(r.Values, fmt.Sprint(value))
		default:
			return problem("values", "each must be a number or a string")
		}
	}
	return err
}

// Kind is what a sweep varies.
type Kind string

// The kinds of sweep.
const (
	CondaPackage Kind = "conda"
	PipPackage   Kind = "pip"
	Toolkit      Kind = "toolkit"
	Number       Kind = "number"
	Choice       Kind = "choice"
)

// ToolkitName is the name under which a request asks for the CUDA toolkit, as if it were a package.
const ToolkitName = "cuda"

// IsParam reports whether the sweep varies a parameter.
func (k Kind) IsParam() bool { return k == Number || k == Choice }

// Source is where a package comes from. It is empty for the toolkit and for a parameter.
func (k Kind) Source() pkgspec.Source {
	return map[Kind]pkgspec.Source{CondaPackage: pkgspec.Conda, PipPackage: pkgspec.Pip}[k]
}

// A Plan is a request that has been checked against its repro. It is stored as JSON.
type Plan struct {
	Kind   Kind     `json:"kind"`
	Name   string   `json:"name"`
	Values []string `json:"values"` // ascending
	Bisect bool     `json:"bisect,omitempty"`
	// AnyPatch lets the solver fall back from each value to an older patch of its minor release.
	AnyPatch bool `json:"any_patch,omitempty"`
	// AnyWholeNumber lets a bisection go on between the values.
	AnyWholeNumber bool     `json:"any_whole_number,omitempty"`
	Measure        *Measure `json:"measure,omitempty"`
}

// New checks a request against a repro and its resolved values. Its errors are of type *repro.Problem.
func New(r *repro.Repro, values repro.Values, request Request) (Plan, error) {
	plan := Plan{Bisect: request.Bisect}
	var err error
	switch {
	case (request.Package == "") == (request.Param == ""):
		err = problem("", "name either a package or a parameter to sweep over")
	case len(request.Values) > maxValues:
		err = problem("values", "there are %d, and the limit is %d", len(request.Values), maxValues)
	case !CanJudge(r):
		err = problem("", "the repro declares no symptom, so its points could not be judged; add one first")
	case request.Param != "":
		err = plan.overParam(r, request)
	default:
		err = plan.overPackage(r, request)
	}
	plan.Measure = plan.measureOf(r, values)
	return plan, err
}

func (p *Plan) overParam(r *repro.Repro, request Request) (err error) {
	var names []string
	for _, param := range r.Params {
		names = append(names, param.Name)
	}
	i := slices.Index(names, strings.TrimSpace(request.Param))
	switch {
	case len(names) == 0:
		return problem("param", "the repro has no parameters")
	case i < 0:
		return problem("param", "unknown parameter; %s", words.DidYouMean(request.Param, names))
	}
	param := r.Params[i]
	p.Kind, p.Name = Number, param.Name
	if param.Choices != nil {
		p.Kind = Choice
	}
	p.AnyWholeNumber = param.Whole && request.Bisect && len(request.Values) == 0
	p.Values, err = paramValues(r, param, request.Values)
	return err
}

func (p *Plan) overPackage(r *repro.Repro, request Request) (err error) {
	name := strings.TrimSpace(request.Package)
	if pkgspec.Conda.Check(name) != nil || !strings.EqualFold(pkgspec.Conda.Name(name), name) {
		return problem("package", "must be a name alone, such as numpy, not %q", words.Clip(name, 80))
	}
	p.Kind, p.Name = kindOf(r, name), strings.ToLower(name)
	if p.Kind == Toolkit && !r.Uses(repro.NeedCUDA) {
		return problem("package", "the repro does not need cuda, so no toolkit is chosen for it; "+
			"if its packages bring one, sweep over cuda-version")
	}
	if p.Kind != Toolkit {
		p.Name = p.Kind.Source().Name(name)
		if _, varies := p.variedCase(r); !varies {
			return problem("package", "each bug case sets its own %s, so nothing would vary; "+
				"move it to the top of %s", p.Name, repro.ManifestName)
		}
	}
	p.Values, err = p.checkVersions(request.Values)
	if err != nil || p.Kind == Toolkit {
		return err
	}
	// The package may not fit into the manifest, which is better said now than at each point.
	for _, value := range append(slices.Clone(p.Values), "0") {
		if _, err := p.Variant(r, nil, value); err != nil {
			return err
		}
	}
	return nil
}

// kindOf prefers pip, whose package hides conda's of the same name.
func kindOf(r *repro.Repro, name string) Kind {
	for _, kind := range []Kind{PipPackage, CondaPackage} {
		if _, named := findSpec(r, kind.Source(), name); named {
			return kind
		}
	}
	if strings.EqualFold(name, ToolkitName) {
		return Toolkit
	}
	return CondaPackage
}

// Label names a value for a reader, as in "pocl 5.0" or "size = 64".
func (p Plan) Label(value string) string {
	switch {
	case value == Original:
		return "as reported"
	case p.Kind.IsParam():
		return p.Name + " = " + value
	case p.Kind == Toolkit:
		return "CUDA " + value
	}
	return p.Name + " " + value
}

func isJudgedBug(c repro.Case) bool { return c.Role == repro.Bug && len(c.Symptoms) > 0 }

func problem(key, format string, args ...any) error {
	return &repro.Problem{Key: key, Message: fmt.Sprintf(format, args...)}
}
