package picker

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gpurepro/internal/manifestedit"
	"gpurepro/internal/propose"
	"gpurepro/repro"
)

// Picked reports whether a form or a query holds any choice of a symptom.
func Picked(form url.Values) bool {
	return form.Get("line")+strings.Join(form["ending"], "")+form.Get("peak") != ""
}

// Essential leaves out what the form says about lines that were not picked, so that it fits an address.
func Essential(form url.Values) url.Values {
	kept := maps.Clone(form)
	kept["loose"] = slices.DeleteFunc(slices.Clone(form["loose"]), func(id string) bool {
		return !strings.HasPrefix(id, form.Get("line")+":")
	})
	return kept
}

// Apply returns the run's manifest with what the form picked. It returns a *repro.Problem for choices
// that make no valid manifest.
func Apply(r *repro.Record, form url.Values) ([]byte, error) {
	symptom, err := readLine(r, form, readEndings(form["ending"]))
	if err != nil {
		return nil, err
	}
	if kind := repro.MemoryKind(form.Get("peak")); kind != "" {
		symptom.Memory = &repro.Memory{Of: kind, Above: form.Get(Peak{Kind: kind}.BoundField())}
	}
	if len(symptom.Describe()) == 0 {
		return nil, &repro.Problem{Message: "nothing was picked; pick a line, an ending or both"}
	}
	text, err := propose.WithSymptom(r.Repro.Files[repro.ManifestName], symptom)
	if err != nil {
		return nil, err
	}
	manifest := manifestedit.New(text)
	wantsHang := slices.Contains(form["ending"], "hang")
	if after := strings.TrimSpace(form.Get("stop_after")); after != "" && !wantsHang && symptom.BuildError == "" {
		manifest.Top().Set("stop_after", after)
	}
	if form.Has("warm") {
		manifest.Top().Set("warm", true)
	}
	for _, choice := range cleanExits(r) {
		if slices.Contains(form["clean_exit"], choice.Value) {
			setCleanExit(manifest, r.Repro, choice.Value)
		}
	}
	text, err = manifest.Text()
	if err == nil {
		_, err = repro.Load(repro.Files{repro.ManifestName: text})
	}
	if problem, ok := errors.AsType[*repro.Problem](err); ok {
		problem.File, problem.Line = "", 0 // The author never saw this manifest.
	}
	return text, err
}

// setCleanExit takes STATUS:CASE. The default case has only the top level, which others must not inherit.
func setCleanExit(manifest *manifestedit.Manifest, r *repro.Repro, value string) {
	number, name, _ := strings.Cut(value, ":")
	status, _ := strconv.Atoi(number)
	if slices.Contains(manifest.Cases(), name) {
		manifest.Case(name).Set("clean_exit", status)
		return
	}
	manifest.Top().Set("clean_exit", status)
	for _, c := range r.Cases {
		if c.Name != name && !manifest.Case(c.Name).Has("clean_exit") {
			manifest.Case(c.Name).Set("clean_exit", c.CleanExit)
		}
	}
}
