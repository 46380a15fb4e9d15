package actions

import (
	"errors"
	"go/build"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
	"gpurepro/web/internal/dispatch"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newService has a real database and no server. It also returns the administrator.
func newService(t *testing.T) (*Service, Caller) {
	db := must(store.Open(t.Context(), filepath.Join(t.TempDir(), store.FileName)))
	t.Cleanup(func() { db.Close() })
	limits := repro.DefaultLimits()
	dispatcher := dispatch.New(db, dispatch.Config{Limits: limits}, slog.New(slog.DiscardHandler), func(string) {})
	return &Service{Store: db, Dispatcher: dispatcher, Limits: limits}, Caller{Member: must(db.FirstAdmin(t.Context()))}
}

func newMember(t *testing.T, s *Service, admin Caller, name string) Caller {
	session := must(s.Store.Redeem(t.Context(), must(s.Invite(t.Context(), admin, name)), name))
	return Caller{Member: must(s.Store.MemberWithToken(t.Context(), session))}
}

func ownCode(s *Service) NewReport {
	return NewReport{Repro: must(s.Limits.Admit(repro.Files{repro.ManifestName: []byte("run = 'true'\n")}))}
}

func errorOf[T any](_ T, err error) error { return err }

func TestThePackageImportsNoHTTP(t *testing.T) {
	for _, path := range must(build.ImportDir(".", 0)).Imports {
		if strings.HasPrefix(path, "net/http") {
			t.Errorf("the package imports %s", path)
		}
	}
}

func TestAMemberAloneIsEnoughToQueueAndCancelRuns(t *testing.T) {
	s, admin := newService(t)
	ctx, member := t.Context(), newMember(t, s, admin, "Member")
	reportID := must(s.Submit(ctx, member, ownCode(s))).ReportID

	queued := must(s.Rerun(ctx, member, reportID, Target{}))
	if len(queued.Runs) != 1 || queued.Runs[0].State != repro.Queued || queued.Receipt != (store.Receipt{}) {
		t.Fatalf("the rerun made %+v", queued)
	}
	run := must(s.Cancel(ctx, admin, queued.Runs[0].ID))
	if run.State != repro.Cancelled || run.Reason != admin.Name+" cancelled it." {
		t.Errorf("the run is %s: %s", run.State, run.Reason)
	}
}

func TestEachActionChecksItsCallerItself(t *testing.T) {
	s, admin := newService(t)
	ctx, owner, other := t.Context(), newMember(t, s, admin, "Owner"), newMember(t, s, admin, "Other")
	report := must(s.Submit(ctx, owner, ownCode(s))).ReportID
	run := must(s.Store.LeadingRun(ctx, report)).ID
	agent, _, err := s.RegisterAgent(ctx, owner, "box")
	if err != nil {
		t.Fatal(err)
	}
	visitor := Caller{ChargeVisitor: func() (string, error) { return "visitor", nil }}
	author := Caller{ManagedReport: "another report"}
	_, _, registering := s.RegisterAgent(ctx, visitor, "box")

	for want, refusals := range map[error]map[string]error{
		ErrSignInNeeded: {
			"a visitor uploads":              errorOf(s.Upload(ctx, visitor, repro.Saved{}, false)),
			"a visitor approves":             s.Approve(ctx, visitor, report, ""),
			"a visitor watches":              s.Watch(ctx, visitor, report, true),
			"a visitor deletes":              s.DeleteReport(ctx, visitor, report),
			"a visitor reruns own code":      errorOf(s.Rerun(ctx, visitor, report, Target{})),
			"a visitor diagnoses":            errorOf(s.Diagnose(ctx, visitor, run)),
			"a visitor cancels":              errorOf(s.Cancel(ctx, visitor, run)),
			"a visitor registers an agent":   registering,
			"a visitor removes a member":     s.RemoveMember(ctx, visitor, owner.ID),
			"a caller with no limit submits": errorOf(s.Submit(ctx, Caller{}, ownCode(s))),
		},
		ErrForbidden: {
			"another author cancels":      errorOf(s.Cancel(ctx, author, run)),
			"another member deletes":      s.DeleteReport(ctx, other, report),
			"another member revokes":      s.RevokeAgent(ctx, other, agent),
			"an administrator configures": s.ConfigureAgent(ctx, admin, agent, store.AgentSettings{Paused: true}),
			"a member invites":            errorOf(s.Invite(ctx, other, "Someone")),
			"a member removes a member":   s.RemoveMember(ctx, other, owner.ID),
		},
	} {
		for name, got := range refusals {
			if !errors.Is(got, want) {
				t.Errorf("%s: got %v, want %v", name, got, want)
			}
		}
	}
	if runs := must(s.Store.Runs(ctx, report)); len(runs) != 1 || runs[0].State != repro.Queued {
		t.Errorf("refused actions left the runs %+v", runs)
	}
}

func TestAVisitorIsChargedOnlyOnceEveryOtherCheckHasPassed(t *testing.T) {
	s, _ := newService(t)
	ctx, preset := t.Context(), must(presets.Named("opencl-init")).Repro
	charges, overLimit := 0, errors.New("over the limit")
	visitor := Caller{ChargeVisitor: func() (string, error) {
		charges++
		if charges > 1 {
			return "", overLimit
		}
		return "visitor", nil
	}}
	report := must(s.Submit(ctx, visitor, NewReport{Repro: preset})).ReportID

	for name, err := range map[string]error{
		"a wrong value":    errorOf(s.Submit(ctx, visitor, NewReport{Repro: preset, Values: repro.Values{"no": "1"}})),
		"an unknown agent": errorOf(s.Rerun(ctx, visitor, report, Target{Agent: "nosuchagent"})),
		"everywhere":       errorOf(s.Rerun(ctx, visitor, report, Target{Everywhere: true})),
	} {
		if err == nil || charges != 1 {
			t.Errorf("%s: got %v after %d charges", name, err, charges)
		}
	}
	if _, err := s.Rerun(ctx, visitor, report, Target{}); !errors.Is(err, overLimit) {
		t.Errorf("a rerun past the limit got %v", err)
	}
	if runs := must(s.Store.Runs(ctx, report)); len(runs) != 1 {
		t.Errorf("there are %d runs", len(runs))
	}
}
