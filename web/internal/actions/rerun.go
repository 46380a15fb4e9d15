package actions

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
)

// A Target says where to run a report again. The zero value means once, on any machine that fits.
type Target struct {
	Agent      string // the id of the only agent that may take the run
	Everywhere bool   // one run on each connected configuration that fits
	Mine       bool   // on one of the caller's own machines
}

// Queued is what a rerun made.
type Queued struct {
	Runs []store.Run
	// Receipt is set if the report's preset has changed since. The runs then belong to a new report of
	// today's preset, which links to the old one.
	Receipt store.Receipt
	// RunToken lets a visitor cancel the runs, if the report is another's.
	RunToken string
}

// Rerun queues more runs of an approved report, or of the caller's own code on their machine.
func (s *Service) Rerun(ctx context.Context, c Caller, reportID string, target Target) (Queued, error) {
	report, err := s.Store.Report(ctx, reportID)
	if err != nil {
		return Queued{}, err
	}
	if err := s.checkTarget(ctx, c, report, &target); err != nil {
		return Queued{}, err
	}
	preset, err := presets.Named(report.Preset)
	outdated := err == nil && preset.Hash != report.Hash
	if outdated { // machines must fit what will really run
		report.Hash, report.Needs, report.Features = preset.Hash, preset.Needs, preset.Features()
	}
	requests, err := s.requestsFor(ctx, c, report, target)
	if err != nil {
		return Queued{}, err
	}
	if outdated {
		return s.submitCurrentPreset(ctx, c, report, preset, requests)
	}
	if !c.SignedIn() && !c.Wrote(report) {
		runs, token, err := s.Store.EnqueueWithToken(ctx, report.ID, c.RunToken, requests...)
		return Queued{Runs: runs, RunToken: token}, err
	}
	runs, err := s.Store.Enqueue(ctx, report.ID, requests...)
	return Queued{Runs: runs}, err
}

// requestsFor makes one request for each run that the target asks for.
func (s *Service) requestsFor(
	ctx context.Context, c Caller, report store.Report, target Target,
) ([]store.Request, error) {
	configurations := []string{""} // one run, on any configuration
	var skipped []store.SkippedAgent
	if target.Everywhere {
		agents, err := s.Store.Agents(ctx)
		if err != nil {
			return nil, err
		}
		configurations = s.Dispatcher.Setups(report)
		skipped = s.Dispatcher.Skipped(report, configurations, agents)
		if len(configurations) == 0 {
			return nil, noneFits(skipped)
		}
	}
	request, err := s.newRequest(c)
	if err != nil {
		return nil, err
	}
	if target.Mine {
		request.Owner = c.ID
	}
	if target == (Target{}) && report.Change.IsTestable() {
		err := s.place(ctx, report, &request)
		return []store.Request{request}, err
	}
	var requests []store.Request
	for _, configuration := range configurations {
		request.Agent, request.Configuration, request.Skipped = target.Agent, configuration, &skipped
		requests = append(requests, request)
	}
	return requests, nil
}

func noneFits(skipped []store.SkippedAgent) error {
	var reasons strings.Builder
	for _, agent := range skipped {
		fmt.Fprintf(&reasons, "“%s” %s; ", agent.Name, agent.Reason)
	}
	return refuse(store.ErrConflict,
		"no connected machine fits this report; "+reasons.String()+"run it once instead, and it waits for one")
}

// submitCurrentPreset makes a report of today's preset, with those of the old report's values that
// the preset still takes.
func (s *Service) submitCurrentPreset(
	ctx context.Context, c Caller, old store.Report, preset presets.Preset, requests []store.Request,
) (Queued, error) {
	kept := maps.Clone(old.Values)
	maps.DeleteFunc(kept, func(name, value string) bool {
		_, err := preset.Resolve(repro.Values{name: value})
		return err != nil
	})
	values, _ := preset.Resolve(kept) // each value has just passed by itself
	submission := store.Submission{
		Repro:    preset.Repro,
		Values:   values,
		Preset:   preset.Name,
		Parent:   old.ID,
		Unlisted: old.Unlisted,
		OwnerID:  c.ID,
	}
	receipt, err := s.Store.CreateReport(ctx, submission, requests...)
	if err != nil {
		return Queued{}, err
	}
	runs, err := s.Store.Runs(ctx, receipt.ReportID)
	return Queued{Runs: runs, Receipt: receipt}, err
}
