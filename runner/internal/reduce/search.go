package reduce

import (
	"context"
	"slices"

	"gpurepro/repro"
)

// maxUnconfirmed is how many steps a search may take on screening alone. All are taken back if they are not confirmed.
const maxUnconfirmed = 4

// A Judge says whether candidates have the bug. An error ends the search.
type Judge interface {
	// Screen makes the quick tests. No candidate is screened twice.
	Screen(context.Context, []Candidate) ([]bool, error)
	// Confirm makes the slow tests of a candidate that passed. If it returns true, that is the best so far.
	Confirm(context.Context, Candidate) (bool, error)
}

// Options say how to search.
type Options struct {
	Batch  int           // how many candidates are screened at once
	Values repro.Values  // of all parameters
	Lower  []repro.Param // those that may be lowered
}

// Original is the candidate with nothing deleted.
func (p *Program) Original(values repro.Values) Candidate {
	return p.render(make(state, len(p.units)), values)
}

type search struct {
	agenda
	Options
	judge    Judge
	screened map[string]bool // by key; false also for a candidate that was not confirmed

	confirmed   agenda // to go back to
	unconfirmed int    // steps since then
	stride      int    // steps to take before the next confirmation
}

// A move is a cut with its result.
type move struct {
	cut
	after state
}

// Search returns nil once nothing more can be deleted.
func (p *Program) Search(ctx context.Context, judge Judge, options Options) error {
	s := &search{Options: options, judge: judge, screened: map[string]bool{}, stride: 1}
	s.agenda = agenda{Program: p, state: make(state, len(p.units))}
	for round := 0; ; round++ {
		before := s.key()
		for _, fillQueue := range []func(){s.startOver, s.offerUnwrapping, s.offerPairs} {
			fillQueue()
			if err := s.emptyQueue(ctx); err != nil {
				return err
			}
		}
		if round == 0 {
			if err := s.lowerParams(ctx); err != nil {
				return err
			}
		}
		if s.key() != before {
			continue
		}
		s.offerEachAlone()
		if err := s.emptyQueue(ctx); err != nil || s.key() == before {
			return err
		}
	}
}

func (s *search) key() string { return s.render(s.state, s.Values).Key() }

func (s *search) emptyQueue(ctx context.Context) error {
	for ctx.Err() == nil {
		if s.unconfirmed == 0 {
			s.confirmed = s.agenda.clone()
		}
		batch := s.nextBatch(ctx)
		if len(batch) == 0 && s.unconfirmed == 0 {
			break
		}
		if err := s.step(ctx, batch); err != nil {
			return err
		}
		if len(batch) == 0 || s.unconfirmed >= s.stride {
			if err := s.confirm(ctx); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (s *search) nextBatch(ctx context.Context) (batch []move) {
	for len(batch) < max(1, s.Batch) && ctx.Err() == nil {
		if len(batch) == 0 {
			s.offer()
		}
		if len(s.queue) == 0 {
			break
		}
		c := s.pop()
		if !slices.ContainsFunc(c.units, s.state.has) {
			continue
		}
		if after := s.apply(c); after != nil {
			batch = append(batch, move{cut: c, after: after})
		} else {
			s.blocked(c)
		}
	}
	return batch
}

// step screens each move by itself, and then makes as many as pass together.
func (s *search) step(ctx context.Context, batch []move) error {
	var candidates []Candidate
	for _, m := range batch {
		candidates = append(candidates, s.render(m.after, s.Values))
	}
	if err := s.screen(ctx, candidates...); err != nil {
		return err
	}
	var good []move
	for i, m := range batch {
		if s.screened[candidates[i].Key()] {
			good = append(good, m)
		} else {
			s.failed(m.cut)
		}
	}
	for count := len(good); count > 0; count /= 2 {
		after := s.merge(good[:count])
		candidate := s.render(after, s.Values)
		if s.losesPinned(after) {
			continue
		}
		if err := s.screen(ctx, candidate); err != nil {
			return err
		}
		if s.screened[candidate.Key()] {
			s.state, s.unconfirmed = after, s.unconfirmed+1
			for _, m := range good[count:] {
				s.queue = append(s.queue, m.cut)
			}
			break
		}
	}
	return nil
}

func (s *search) merge(moves []move) state {
	after := slices.Clone(s.state)
	for _, m := range moves {
		for id := range after {
			after[id] = max(after[id], m.after[id])
		}
	}
	s.deleteBroken(after)
	if !slices.ContainsFunc(moves, func(m move) bool { return m.leavesUnused }) {
		s.deleteUnused(after, s.usage(s.state))
	}
	return after
}

// screen asks the judge about those candidates that it has not seen.
func (s *search) screen(ctx context.Context, candidates ...Candidate) error {
	var unseen []Candidate
	for _, c := range candidates {
		key := c.Key()
		if _, seen := s.screened[key]; !seen {
			s.screened[key], unseen = false, append(unseen, c)
		}
	}
	if len(unseen) == 0 {
		return nil
	}
	passed, err := s.judge.Screen(ctx, unseen)
	for i := range passed {
		s.screened[unseen[i].Key()] = passed[i]
	}
	return err
}

// confirm goes back if the judge refuses. The same steps then come again, one at a time, with no need to screen them.
func (s *search) confirm(ctx context.Context) error {
	candidate := s.render(s.state, s.Values)
	same, err := s.judge.Confirm(ctx, candidate)
	s.screened[candidate.Key()], s.unconfirmed = same, 0
	if same {
		s.stride = min(2*s.stride, maxUnconfirmed)
	} else {
		s.agenda, s.stride = s.confirmed.clone(), 1
	}
	return err
}
