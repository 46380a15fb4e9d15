package sweep

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gpurepro/repro"
)

// A Result is the sweep object of the JSON API and of `gpurepro sweep --json`.
type Result struct {
	ID     string      `json:"id"`
	URL    string      `json:"url"`
	State  repro.State `json:"state"`
	Reason string      `json:"reason,omitempty"` // a sentence on what it waits for, or on why it ended early

	Package string `json:"package,omitempty"`
	Param   string `json:"param,omitempty"`
	Bisect  bool   `json:"bisect,omitempty"`

	// Conclusion is the answer in one line, with no full stop. It is empty until the sweep has ended.
	Conclusion string   `json:"conclusion"`
	Points     []Point  `json:"points"` // ascending; a bisection has only those that it tried
	Changes    []Change `json:"changes"`
	// Unsettled are the changes that reruns have not confirmed, or not yet.
	Unsettled []Change `json:"unsettled,omitempty"`
	Measure   *Measure `json:"measure,omitempty"` // what the points' figures are
}

// A Point is one value with what its runs showed together.
type Point struct {
	Value   string        `json:"value"`
	Verdict repro.Verdict `json:"verdict"`          // empty until it has one
	Run     string        `json:"run"`              // the run that stands for it; empty until it has one
	Report  string        `json:"report,omitempty"` // on a server, the unlisted report that has its runs
	URL     string        `json:"url,omitempty"`
	State   repro.State   `json:"state,omitempty"` // of its latest run
	Runs    []string      `json:"runs,omitempty"`  // all of them, oldest first

	Skipped string `json:"skipped,omitempty"` // why it could not be judged
	Version string `json:"version,omitempty"` // of the package or toolkit that it really had
	// Figure is what the symptom bounds, and Figures has each case's own. Both are medians over its runs.
	Figure  *float64           `json:"figure,omitempty"`
	Figures map[string]float64 `json:"figures,omitempty"`
}

// ChangeKind says which way a change goes as the values rise.
type ChangeKind string

// The kinds of change.
const (
	Broke ChangeKind = "broke"
	Fixed ChangeKind = "fixed"
)

// A Change lies between two judged points.
type Change struct {
	Kind    ChangeKind `json:"kind"`
	From    string     `json:"from"` // the last value before it
	To      string     `json:"to"`   // the first value after it
	FromRun string     `json:"from_run,omitempty"`
	ToRun   string     `json:"to_run,omitempty"`
	Skipped []string   `json:"skipped,omitempty"` // the values between the two, which were not judged
	// MissChance is the chance that the clean side has the bug as often as the other, and never showed it.
	MissChance float64         `json:"miss_chance"`
	Packages   []PackageChange `json:"packages,omitempty"` // the others that differ between the two
}

// A PackageChange has an empty version on the side that lacks the package.
type PackageChange struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Result gives the sweep's object, in the state that its caller knows it to have. The caller adds the id, the
// reason and the addresses.
func (p Plan) Result(state repro.State, runs []Run) Result {
	result := Result{State: state, Bisect: p.Bisect, Points: []Point{}, Changes: []Change{}, Measure: p.Measure}
	if p.Kind.IsParam() {
		result.Param = p.Name
	} else {
		result.Package = p.Name
	}
	points := p.points(runs)
	for _, pt := range points {
		if !p.Bisect || len(pt.runs) > 0 {
			result.Points = append(result.Points, p.describe(pt))
		}
	}
	for _, b := range boundaries(points) {
		if b.isConfirmed() {
			result.Changes = append(result.Changes, p.change(b))
		} else {
			result.Unsettled = append(result.Unsettled, p.change(b))
		}
	}
	if state.Ended() {
		result.Conclusion = p.conclusion(result)
	}
	return result
}

func (p Plan) describe(pt point) Point {
	described := Point{Value: pt.value}
	if len(pt.runs) == 0 {
		return described
	}
	for _, run := range pt.runs {
		described.Runs = append(described.Runs, run.ID)
	}
	latest := pt.runs[len(pt.runs)-1]
	leading := append(pt.judged(), latest)[0]
	described.Run, described.State, described.Version = leading.ID, latest.State, leading.Version
	described.Report = leading.Report
	if p.AnyPatch {
		described.Value = cmp.Or(leading.Version, pt.value)
	}
	described.Verdict = pt.verdict(leading)
	if !pt.isJudged() && latest.State.Ended() {
		described.Skipped = pt.skipped
	}
	described.Figure, described.Figures = medianFigures(pt.judged())
	return described
}

func (pt point) verdict(leading Run) repro.Verdict {
	sometimes := func(run Run) bool { return run.Verdict != repro.Reproduced }
	switch {
	case pt.showsBug() && slices.ContainsFunc(pt.judged(), sometimes):
		return repro.Intermittent
	case !pt.isJudged() && (leading.Verdict.ShowedBug() || leading.Verdict == repro.NotReproduced):
		return repro.Inconclusive // The run's own verdict is not about this bug, or not about this value.
	}
	return leading.Verdict
}

func medianFigures(runs []Run) (*float64, map[string]float64) {
	var figures []float64
	byCase := map[string][]float64{}
	for _, run := range runs {
		if run.Figure != nil {
			figures = append(figures, *run.Figure)
		}
		for name, figure := range run.Figures {
			byCase[name] = append(byCase[name], figure)
		}
	}
	medians := map[string]float64{}
	for name, own := range byCase {
		if middle := median(own); middle != nil {
			medians[name] = *middle
		}
	}
	return median(figures), medians
}

func (p Plan) change(b boundary) Change {
	from, to := p.describe(b.from), p.describe(b.to)
	change := Change{
		Kind: Fixed, From: from.Value, To: to.Value, FromRun: from.Run, ToRun: to.Run, MissChance: b.missChance(),
		Packages: p.otherPackages(b.from.judged()[0].Installed, b.to.judged()[0].Installed),
	}
	if b.to.showsBug() {
		change.Kind = Broke
	}
	for _, pt := range b.between {
		change.Skipped = append(change.Skipped, p.describe(pt).Value)
	}
	return change
}

// otherPackages lists nothing if a side has no lock, as with the machine's own toolkit, since its versions are unknown.
func (p Plan) otherPackages(from, to map[string]string) (changes []PackageChange) {
	if len(from) == 0 || len(to) == 0 {
		return nil
	}
	both := maps.Clone(from)
	maps.Copy(both, to)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if name != p.Name && from[name] != to[name] {
			changes = append(changes, PackageChange{Name: name, From: from[name], To: to[name]})
		}
	}
	// The swept package's own parts, such as pocl-cpu, change with it as a matter of course, so they come last.
	isPart := func(c PackageChange) bool { return strings.HasPrefix(c.Name, p.Name+"-") }
	parts := slices.DeleteFunc(slices.Clone(changes), func(c PackageChange) bool { return !isPart(c) })
	return append(slices.DeleteFunc(changes, isPart), parts...)
}
