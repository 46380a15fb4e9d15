package repro

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

// Hashes are stored, and compared between releases: approvals, presets and a report's matrix rest on
// them. So they are taken from the private types below, and never from the public ones.
//
// The order, names and tags of these fields are format 1. A new field goes last, and must add nothing
// to the JSON while it is unused.

type caseV1 struct {
	Name     string            `json:"name"`
	Role     string            `json:"role"`
	Build    string            `json:"build,omitempty"`
	Run      string            `json:"run,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Repeat   int               `json:"repeat"`
	Symptoms []symptomV1       `json:"symptoms,omitempty"`

	CleanExit            int   `json:"clean_exit,omitempty"`
	StopAfterNanoseconds int64 `json:"stop_after,omitempty"`
	Warm                 bool  `json:"warm,omitempty"`

	Packages []string `json:"packages,omitempty"`
	Pip      []string `json:"pip,omitempty"`

	Artifacts []string `json:"artifacts,omitempty"`
}

type symptomV1 struct {
	Output     string     `json:"output,omitempty"`
	Exit       string     `json:"exit,omitempty"`
	Signal     string     `json:"signal,omitempty"`
	Hang       bool       `json:"hang,omitempty"`
	BuildError string     `json:"build_error,omitempty"`
	Metrics    []metricV1 `json:"metrics,omitempty"`
	Differs    *differsV1 `json:"differs,omitempty"`

	Crash  bool        `json:"crash,omitempty"`
	Memory *memoryV1   `json:"memory,omitempty"`
	Any    []symptomV1 `json:"any,omitempty"`
}

type memoryV1 struct {
	Of         string `json:"of"`
	Above      string `json:"above"`
	RelativeTo string `json:"relative_to,omitempty"`
}

type metricV1 struct {
	Pattern    string `json:"pattern"`
	Above      string `json:"above,omitempty"`
	Below      string `json:"below,omitempty"`
	RelativeTo string `json:"relative_to,omitempty"`
}

type differsV1 struct {
	Pattern string `json:"pattern"`
	From    string `json:"from"`

	Tolerance string `json:"tolerance,omitempty"`
}

type paramV1 struct {
	Name    string   `json:"name"`
	Default string   `json:"default"`
	Choices []string `json:"choices,omitempty"`
	Min     float64  `json:"min"`
	Max     float64  `json:"max"`
	Whole   bool     `json:"whole,omitempty"`
}

// reproV1 is hashed as a list of its fields. An empty list is null in it.
type reproV1 struct {
	sources            string
	needs              []string
	timeoutNanoseconds int64
	trace              bool
	params             []paramV1
	cases              []caseV1
	noStacks           bool
}

func (r reproV1) MarshalJSON() ([]byte, error) {
	fields := []any{r.sources, r.needs, r.timeoutNanoseconds, r.trace, r.params, r.cases}
	if r.noStacks {
		fields = append(fields, "no stacks")
	}
	return json.Marshal(fields)
}

// configurationV1 is hashed as a list of its fields too.
type configurationV1 struct{ gpu, driver, toolkit, openCL, arch string }

func (c configurationV1) MarshalJSON() ([]byte, error) {
	return json.Marshal([]string{c.gpu, c.driver, c.toolkit, c.openCL, c.arch})
}

func hashRepro(r *Repro) string {
	return digest(reproV1{
		sources:            r.Sources().Digest(),
		needs:              convertAll(r.Needs, func(n Need) string { return string(n) }),
		timeoutNanoseconds: r.Timeout.Nanoseconds(),
		trace:              r.Trace,
		params:             convertAll(r.Params, Param.v1),
		cases:              convertAll(r.Cases, Case.v1),
		noStacks:           !r.Stacks,
	})
}

func hashConfiguration(m Machine) string {
	const length = 12
	return digest(configurationV1{
		gpu: m.GPU, driver: m.Driver, toolkit: m.Toolkit + m.HIP, // A seat has one toolkit at most.
		openCL: strings.Join(m.OpenCL, "\n"), arch: m.Arch,
	})[:length]
}

func (p Param) v1() paramV1 {
	return paramV1{Name: p.Name, Default: p.Default, Choices: p.Choices, Min: p.Min, Max: p.Max, Whole: p.Whole}
}

func (c Case) v1() caseV1 {
	return caseV1{
		Name: c.Name, Role: string(c.Role), Build: c.Build, Run: c.Run, Env: c.Env, Repeat: c.Repeat,
		Symptoms:  convertAll(c.Symptoms, Symptom.v1),
		CleanExit: c.CleanExit, StopAfterNanoseconds: c.StopAfter.Nanoseconds(), Warm: c.Warm,
		Packages: c.Packages.Conda, Pip: c.Packages.Pip, Artifacts: c.Artifacts,
	}
}

func (s Symptom) v1() symptomV1 {
	hashed := symptomV1{
		Output: s.Output, Exit: s.Exit, Signal: s.Signal, Hang: s.Hang, BuildError: s.BuildError,
		Metrics: convertAll(s.Metrics, Metric.v1), Crash: s.Crash, Any: convertAll(s.Any, Symptom.v1),
	}
	if s.Differs != nil {
		hashed.Differs = &differsV1{Pattern: s.Differs.Pattern, From: s.Differs.From, Tolerance: s.Differs.Tolerance}
	}
	if s.Memory != nil {
		hashed.Memory = &memoryV1{Of: string(s.Memory.Of), Above: s.Memory.Above, RelativeTo: s.Memory.RelativeTo}
	}
	return hashed
}

func (m Metric) v1() metricV1 {
	//lint:ignore S1016 A conversion would tie the hash to the public type's fields.
	return metricV1{Pattern: m.Pattern, Above: m.Above, Below: m.Below, RelativeTo: m.RelativeTo}
}

func convertAll[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func digest(value any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(value); err != nil {
		panic(err) // Only plain data with finite numbers is hashed.
	}
	return hex.EncodeToString(hash.Sum(nil))
}
