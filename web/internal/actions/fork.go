package actions

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gpurepro/internal/fork"
	"gpurepro/repro"
	"gpurepro/store"
)

// link ties a submission to the report that it was made from: as the successor of a draft, as a fork, or both.
// It leaves the submission alone if that report is gone.
func (s *Service) link(ctx context.Context, c Caller, submission *store.Submission, parentID string) error {
	if parentID == "" {
		return nil
	}
	parent, err := s.Store.Report(ctx, parentID)
	for err == nil && !mayLinkTo(parent, submission) {
		parent, err = s.Store.Report(ctx, parent.Original)
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrRemoved) {
		return nil
	} else if err != nil {
		return err
	}
	submission.Parent = parent.ID
	leading, err := s.Store.LeadingRun(ctx, parent.ID)
	if err != nil {
		return err
	}
	code, err := s.Store.Repro(ctx, parent)
	if err != nil {
		return err
	}
	if submission.Preset == "" && isDraftOf(c, parent, code, leading) {
		submission.Draft = parent.ID
	}
	switch passesOn, err := s.passesOnItsForks(ctx, parent, code, leading); {
	case err != nil:
		return err
	case passesOn:
		return s.compareWith(ctx, submission, parent.Original)
	case submission.Draft == "":
		return s.compareWith(ctx, submission, parent.ID)
	}
	return nil
}

// mayLinkTo keeps a link from giving away an address. That of a smaller report is on its original's page already,
// unless a member has rejected it.
func mayLinkTo(parent store.Report, from *store.Submission) bool {
	shrunk := parent.ShrunkFrom != "" && parent.Rejection == ""
	return (parent.Approved || shrunk) && (!parent.Unlisted || from.Unlisted)
}

// passesOnItsForks reports whether a fork has no bug of its own to fix: it shows none, or shows its original's, as a
// copy or a failed attempt does. One that was cut to half its original is no such attempt, but a better repro.
func (s *Service) passesOnItsForks(
	ctx context.Context, report store.Report, code *repro.Repro, leading store.Run,
) (bool, error) {
	switch {
	case report.Original == "":
		return false, nil
	case !leading.Verdict.ShowedBug():
		return true, nil
	case report.Change.Kind != fork.Code && report.Change.Kind != fork.Nothing:
		return false, nil
	}
	showing, err := s.Store.RunsShowingBug(ctx, report.Original)
	if err != nil || len(showing) == 0 {
		return false, err
	}
	original, err := s.Store.Report(ctx, report.Original)
	if err != nil {
		return false, err
	}
	longer, err := s.Store.Repro(ctx, original)
	return err == nil && (report.Change.Kind == fork.Nothing || 2*code.Files.Lines() > longer.Files.Lines()), err
}

// isDraftOf reports whether the caller's next version replaces a report. Members may give anyone's a symptom.
// Visitors cannot be told apart here, but a member approves a visitor's successor before it is listed.
func isDraftOf(c Caller, report store.Report, code *repro.Repro, leading store.Run) bool {
	judged := leading.Verdict.ShowedBug() || leading.Verdict == repro.NotReproduced
	noSymptom := !slices.ContainsFunc(code.Cases, func(c repro.Case) bool { return len(c.Symptoms) > 0 })
	switch {
	case judged || report.Preset != "" || report.SweepID != "":
		return false
	case noSymptom:
		return c.ID == report.OwnerID || c.MayPickSymptom(report)
	}
	return c.ID == report.OwnerID && leading.State.Ended()
}

func (s *Service) compareWith(ctx context.Context, submission *store.Submission, originalID string) error {
	original, err := s.Store.Report(ctx, originalID)
	if err != nil {
		return err
	}
	code, err := s.Store.Repro(ctx, original)
	if err != nil {
		return err
	}
	showing, err := s.Store.RunsShowingBug(ctx, original.ID)
	var results []repro.Result
	for _, run := range showing {
		results = append(results, run.Result)
	}
	submission.Original = original.ID
	submission.Change = fork.Compare(fork.Version{Repro: code, Values: original.Values},
		fork.Version{Repro: submission.Repro, Values: submission.Values}, results)
	return err
}

// place sends a fork's run to where its original showed the bug. If only other machines are connected, one of those
// takes it, and the original is tried there too. If none is, it waits for the original's configuration.
func (s *Service) place(ctx context.Context, report store.Report, request *store.Request) error {
	if report.Original == "" {
		return nil
	}
	showing, err := s.Store.RunsShowingBug(ctx, report.Original)
	if err != nil {
		return err
	}
	request.Agent, request.Configuration = s.Dispatcher.SeatBeside(report, showing)
	if request.Agent != "" || !report.Change.IsTestable() || len(s.Dispatcher.Setups(report)) > 0 {
		return nil
	}
	if i := slices.IndexFunc(showing, func(run store.Run) bool { return run.AgentID != "" }); i >= 0 {
		request.Configuration = showing[i].Machine.Configuration()
	}
	return nil
}

// ConfirmFix says that the caller has read a fork's change and found it a true fix, or takes that back.
// The original's page then leads with it.
func (s *Service) ConfirmFix(ctx context.Context, c Caller, originalID, forkID string, confirmed bool) error {
	original, err := s.Store.Report(ctx, originalID)
	if err != nil {
		return err
	}
	if !c.MayConfirmFix(original) {
		return c.Forbid("only a member or the original's author may confirm a fix")
	}
	report, err := s.Store.Report(ctx, forkID)
	if err != nil {
		return err
	}
	if report.Original != original.ID {
		return refuse(store.ErrNotFound, "that report is no fork of this one")
	}
	if !confirmed {
		return s.Store.ConfirmFix(ctx, report.ID, "")
	}
	return s.Store.ConfirmFix(ctx, report.ID, cmp.Or(c.Name, "the report’s author"))
}
