package actions

import (
	"bytes"
	"context"
	"maps"

	"gpurepro/internal/usage"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
)

// A NewReport is what someone submits.
type NewReport struct {
	Repro      *repro.Repro // a preset, or files that Limits.Admit has accepted
	Values     repro.Values // as they were typed; parameters that are left out get their defaults
	ForkedFrom string       // the id of the report that it was made from, if any
	Unlisted   bool
}

// Submit stores a report with its first run. The run waits for approval if it is the own code of anyone but a member.
func (s *Service) Submit(ctx context.Context, c Caller, report NewReport) (store.Receipt, error) {
	values, err := report.Repro.Resolve(report.Values)
	if err != nil {
		return store.Receipt{}, err
	}
	request, err := s.newRequest(c)
	if err != nil {
		return store.Receipt{}, err
	}
	submission := store.Submission{
		Repro:         report.Repro,
		Values:        values,
		Preset:        presetName(report.Repro),
		OwnerID:       c.ID,
		MaxUnapproved: s.MaxUnapproved,
		Unlisted:      report.Unlisted,
	}
	if err := s.link(ctx, c, &submission, report.ForkedFrom); err != nil {
		return store.Receipt{}, err
	}
	toBe := store.Report{
		Preset: submission.Preset, Hash: report.Repro.Hash, Needs: report.Repro.Needs,
		Features: report.Repro.Features(), Original: submission.Original, Change: submission.Change,
	}
	if err := s.place(ctx, toBe, &request); err != nil {
		return store.Receipt{}, err
	}
	requests, err := s.firstRequests(ctx, c, submission, request)
	if err != nil {
		return store.Receipt{}, err
	}
	return s.Store.CreateReport(ctx, submission, requests...)
}

// Upload checks a saved result, and stores it as a report with one ended run.
func (s *Service) Upload(ctx context.Context, c Caller, saved repro.Saved, unlisted bool) (store.Receipt, error) {
	if !c.MayUpload() {
		return store.Receipt{}, c.notMember()
	}
	record, err := usage.AdmitSaved(saved, s.Limits)
	if err != nil {
		return store.Receipt{}, err
	}
	submission := store.Submission{
		Repro:    record.Repro,
		Values:   record.Values,
		Preset:   presetName(record.Repro),
		OwnerID:  c.ID,
		Unlisted: unlisted,
	}
	if err := s.link(ctx, c, &submission, saved.Parent); err != nil {
		return store.Receipt{}, err
	}
	return s.Store.Upload(ctx, submission, saved.Events)
}

// presetName is empty unless the files are exactly a preset's. An equal hash is not enough: it leaves
// out the prose, and changed prose needs a review too.
func presetName(code *repro.Repro) string {
	if preset, ok := presets.WithHash(code.Hash); ok && maps.EqualFunc(preset.Files, code.Files, bytes.Equal) {
		return preset.Name
	}
	return ""
}
