package views

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"gpurepro/repro"
	"gpurepro/web/internal/logview"
)

const (
	maxQueryBytes = 500       // the longest text that the log is searched for
	listedSteps   = 60        // steps listed beside a page of the log
	pageBytes     = 512 << 10 // of text on a page, past which its long lines are cut shorter
)

// A LogPage shows part of a run's full log.
type LogPage struct {
	ReportPage
	step  *repro.Step // nil for a search, and before the first step
	lines logview.Page
	query string
	found logview.Results
	// marked is the match that a link from a search leads to.
	marked *logview.Hit

	outcomes map[int]excerpt // by step
}

// NewLogPage picks the part of the log that the query's step, line, mark and q ask for. It needs the
// page's Page, Report, Run and Record. An error is a *repro.Problem: there is no such place.
func NewLogPage(p ReportPage, query url.Values) (LogPage, error) {
	page := LogPage{ReportPage: p, query: query.Get("q"), outcomes: newEvidence(p).excerpts()}
	var place logview.Place
	for key, into := range map[string]*int{"step": &place.Step, "line": &place.Line} {
		number, err := strconv.Atoi(query.Get(key))
		*into = number
		if query.Get(key) != "" && (err != nil || number < 1) {
			return page, &repro.Problem{Key: key, Message: "must be a whole number from 1"}
		}
	}
	switch {
	case len(page.query) > maxQueryBytes:
		message := fmt.Sprintf("is longer than %d bytes; search for a part of it", maxQueryBytes)
		return page, &repro.Problem{Key: "q", Message: message}
	case place.Step > len(p.Record.Steps):
		message := fmt.Sprintf("there is no step %d; this run has %s", place.Step, plural(len(p.Record.Steps), "step"))
		return page, &repro.Problem{Message: message}
	case page.query != "":
		page.found = logview.Search(p.Record, page.query, place)
	case len(p.Record.Steps) > 0:
		if place.Step == 0 {
			isAttempt := func(s *repro.Step) bool { return !s.Build && s.Counts() }
			place.Step = max(slices.IndexFunc(p.Record.Steps, isAttempt), 0) + 1
		}
		page.step = p.Record.Step(place.Step)
		page.lines = logview.PageAt(page.step, place.Line)
		page.marked = logview.Mark(page.step, place.Line, query.Get("mark"))
	}
	return page, nil
}

func (p LogPage) nearbySteps() []*repro.Step {
	steps, from := p.Record.Steps, 0
	if p.step != nil {
		from = max(min(p.step.Number-listedSteps/2, len(steps)-listedSteps), 0)
	}
	return steps[from:min(from+listedSteps, len(steps))]
}

func (p LogPage) moreHits() string {
	next := p.found.Next
	return fmt.Sprintf("%s/log?step=%d&line=%d&q=%s", p.pinned(), next.Step, next.Line, url.QueryEscape(p.query))
}

// hitPath leads to a match among its neighbours. It names the text, since a long line might be cut before it.
func (p LogPage) hitPath(hit logview.Hit) string {
	step, line := hit.Step.Number, hit.Line.Number
	return fmt.Sprintf("%s&line=%d&mark=%s#%s", p.logPath(step, 0), line, url.QueryEscape(p.query), lineID(step, line))
}

func (p LogPage) excerpt() excerpt {
	x := p.outcomes[p.step.Number]
	x.alone, x.marked = true, p.marked
	x.step, x.rows, x.width = p.step, p.lines.Rows, lineWidth(pageBytes, p.lines.Rows)
	return x
}

func markedText(hit logview.Hit) templ.Component {
	const width = logview.MaxLineBytes
	return templ.Join(
		terminalText(hit.Before, width),
		templ.Raw("<mark>"), terminalText(hit.Match, width), templ.Raw("</mark>"),
		terminalText(hit.After, width),
	)
}

func (p LogPage) pagePath(line int) string {
	return fmt.Sprintf("%s&line=%d", p.logPath(p.step.Number, 0), line)
}
