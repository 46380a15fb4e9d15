package dispatch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// A seat is one that a connected agent offers. Its methods need d.mu.
type seat struct {
	wire.Seat
	link          *link
	configuration string // kept, because matching asks for it again and again
}

// An obstacle is why a seat does not take a run now. The zero value is none.
type obstacle struct {
	reason    string // as in "lacks the library nvblas"
	temporary bool   // the seat could take the run, if the run waits
	reserve   bool   // no later run may take the machine meanwhile
}

// allSeats puts machines with no GPU first, to keep the GPUs for runs that need them. Then come those
// that have been connected longest, so one that drops its link at every offer holds up no run.
func (d *Dispatcher) allSeats() []*seat {
	var seats []*seat
	for _, l := range d.links {
		seats = append(seats, l.seats...)
	}
	slices.SortFunc(seats, func(a, b *seat) int {
		return cmp.Or(
			cmp.Compare(min(a.Machine.GPUs, 1), min(b.Machine.GPUs, 1)),
			cmp.Compare(a.link.number, b.link.number),
			cmp.Compare(a.ID, b.ID),
		)
	})
	return seats
}

// wantedBy reports whether the seat has the owner, agent and configuration that the run asked for, if any.
func (s *seat) wantedBy(entry *store.Entry) bool {
	run, wanted := &entry.Run, entry.Run.WantConfiguration
	return s.ownerMayTake(entry) && (run.WantAgent == "" || run.WantAgent == s.link.holder.agent) &&
		(wanted == "" || wanted == s.configuration || wanted == s.setupFor(&entry.Report))
}

func (s *seat) obstacleTo(entry *store.Entry) obstacle {
	if reason := s.whyUnfit(&entry.Report, entry.Run.Kind); reason != "" {
		return obstacle{reason: reason}
	}
	if failed := entry.Run.FailedOn; failed != "" && failed == s.link.holder.agent+" "+s.link.holder.instance {
		return obstacle{reason: "has failed this run before"}
	}
	unavailable := s.whyUnavailable()
	last, declined := s.link.declines[s.declineKey(entry)]
	// An old decline stands until the seat can be asked again, or a busy machine would keep a run from expiring.
	if declined && (unavailable != obstacle{} || time.Since(last.at) < declineMemory) {
		reserve := last.ForNow && last.Reserve && s.whySwitchedOff() == ""
		return obstacle{reason: last.Decline, temporary: last.ForNow, reserve: reserve}
	}
	return unavailable
}

// whyUnfit says why the seat can never take such a run, as far as that is known without asking the
// agent. Features come first, since an older agent may have what a run needs and be unable to say so.
func (s *seat) whyUnfit(report *store.Report, kind repro.RunKind) string {
	hello := &s.link.hello
	if slices.Contains(report.Features, repro.FeatureToolkit) && s.Machine.HasNVIDIA() {
		report = withoutCUDANeeds(*report)
	}
	if missing := wire.Missing(wire.Required(kind, report.Features), hello.Features); len(missing) > 0 {
		return fmt.Sprintf("has an older agent, which lacks the feature “%s” and must be upgraded", missing[0])
	}
	switch lacks := s.lacks(report); {
	case hasPackages(report) && !hello.Installs:
		return "does not install packages, which its owner can allow with --install-packages"
	case len(lacks) > 0:
		return "lacks " + s.Machine.DescribeLacks(lacks, report.Needs)
	case kind == repro.ShrinkRun && hello.Accept != wire.AcceptApproved:
		return "accepts only presets, and so does not shrink"
	case hello.Accept == wire.AcceptApproved || slices.Contains(hello.Presets, report.Hash):
		return ""
	case report.Preset != "":
		return "has another version of this preset"
	default:
		return "accepts only presets"
	}
}

func hasPackages(report *store.Report) bool {
	return slices.Contains(report.Features, repro.Feature(pkgspec.Conda)) ||
		slices.Contains(report.Features, repro.Feature(pkgspec.Pip))
}

// whyUnavailable says why the seat takes no run at all now.
func (s *seat) whyUnavailable() obstacle {
	switch l := s.link; {
	case s.whySwitchedOff() != "":
		return obstacle{reason: s.whySwitchedOff()}
	case l.faults.whySetAside() != "":
		return obstacle{reason: l.faults.whySetAside(), temporary: true}
	case s.Unavailable != "":
		return obstacle{reason: s.Unavailable, temporary: true}
	case l.offer != nil:
		return obstacle{reason: "is busy with another run", temporary: true}
	case l.holding() >= len(l.seats)+maxUndelivered:
		return obstacle{reason: "is still delivering earlier runs", temporary: true}
	case l.d.draining:
		return obstacle{reason: "is waiting for the server to restart", temporary: true}
	}
	return obstacle{}
}

func (s *seat) whySwitchedOff() string {
	switch agent := &s.link.agent; {
	case agent.Paused:
		return "is paused by its owner"
	case s.Machine.HasGPU() && slices.Contains(agent.Spared, s.GPU):
		return "has that GPU switched off"
	case s.Withdrawn:
		return cmp.Or(s.Unavailable, "has withdrawn its GPU")
	}
	return ""
}

// whyLeftOut says why the seat is not among those that an ordinary run of the report could wait for.
func (s *seat) whyLeftOut(report *store.Report) string {
	return cmp.Or(s.whyUnfit(report, repro.OrdinaryRun), s.whySwitchedOff())
}

func (s *seat) fits(report *store.Report) bool { return s.whyLeftOut(report) == "" }
