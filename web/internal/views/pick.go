package views

import (
	"net/url"
	"slices"
	"strings"

	"gpurepro/internal/propose"
	"gpurepro/repro"
	"gpurepro/web/internal/picker"
)

// figureContext is how many bytes of a line are shown on each side of one of its figures.
const figureContext = 32

// A PickPage shows the picker on its own: for one line of the log, or with the reason for a refusal.
type PickPage struct {
	ReportPage
	picker.Offer
	Only     string // the one line that is offered, if the others are not
	Problem  *repro.Problem
	ByMemory bool // the problem is with the form of peaks
}

// reportPicker is the picker that a report's page shows.
func reportPicker(p ReportPage) PickPage {
	offer, _ := picker.New(p.Record, "") // Only a line that was asked for can be missing.
	return PickPage{ReportPage: p, Offer: offer}
}

func (p ReportPage) pickPath() string { return "/r/" + p.Report.ID + "/pick?run=" + p.Run.ID }

func (p ReportPage) pickLinePath(id string) string {
	return p.pickPath() + "&only=" + url.QueryEscape(id)
}

func (p PickPage) formPath() string {
	if p.Only != "" {
		return p.pickLinePath(p.Only)
	}
	return p.pickPath()
}

func (p PickPage) chosen(field, value string) bool { return slices.Contains(p.Form[field], value) }

// aroundFigure gives the nearest words on each side of a figure, by which a reader tells it from the others.
func aroundFigure(f propose.Figure) (before, after string) {
	before = f.Before
	if extra := len(before) - figureContext; extra > 0 {
		before = "…" + strings.ToValidUTF8(before[extra:], "")
	}
	return safeText(before), safeText(shorten(f.After, figureContext))
}

func loosenedMeaning(f propose.Figure) string {
	_, meaning := f.Loosened()
	return meaning
}
