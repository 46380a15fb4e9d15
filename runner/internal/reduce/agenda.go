package reduce

import (
	"cmp"
	"math"
	"slices"
)

// An agenda is where a search stands: what is left of the program, what has proved necessary, and what to try next.
type agenda struct {
	*Program
	state   state
	needed  []bool  // by id; it is assumed that a cut which deletes one of these fails
	offered []bool  // by id; it has been in the queue
	refused []*unit // each failed when it was deleted alone
	emptied []*unit // the files that have been offered again for being empty
	queue   []cut
}

func (a agenda) clone() agenda {
	a.needed, a.offered = slices.Clone(a.needed), slices.Clone(a.offered)
	a.refused, a.emptied, a.queue = slices.Clone(a.refused), slices.Clone(a.emptied), slices.Clone(a.queue)
	return a
}

// startOver forgets what was needed, since that may have changed with later cuts. It tries those units first.
func (a *agenda) startOver() {
	a.needed, a.offered = make([]bool, len(a.units)), make([]bool, len(a.units))
	for _, u := range a.units {
		if u.pinned {
			a.need(u)
		}
	}
	for _, u := range a.refused {
		a.offered[u.id] = true
		a.queue = append(a.queue, cut{units: []*unit{u}, weight: -len(u.children)})
	}
	a.refused = nil
}

// need marks a unit, and all that it cannot stand without.
func (a *agenda) need(u *unit) {
	if u == nil || a.needed[u.id] || !a.state.has(u) {
		return
	}
	a.needed[u.id] = true
	a.need(u.parent)
	if left := where(u.body, a.state.has); len(left) == 1 {
		a.need(left[0])
	}
	for _, l := range u.links {
		if left := where(l.oneOf, a.state.keeps); len(left) == 1 && a.state.keeps(u) {
			a.need(left[0])
		}
	}
}

func (a *agenda) isOpen(u *unit) bool { return a.state.has(u) && !a.needed[u.id] }

// apply gives the state after a cut. It is nil if that would delete something which is known to be needed.
func (a *agenda) apply(c cut) state {
	after := a.with(a.state, c)
	for _, u := range a.units {
		counts := !c.despiteNeed && (!c.unwrap || slices.ContainsFunc(c.units, u.within))
		if counts && a.needed[u.id] && a.state.has(u) && !after.has(u) {
			return nil
		}
	}
	tidied := slices.Clone(after)
	a.deleteUnused(tidied, a.usage(a.state))
	switch {
	case a.losesPinned(tidied):
		return nil
	case c.leavesUnused:
		return after
	}
	return tidied
}

// offer queues the largest units that may go: those that nothing uses in one cut, and the rest by their parents.
// What is passive and in use waits until last, since it goes anyway when its users do.
func (a *agenda) offer() {
	used := a.usage(a.state)
	open := where(a.units, func(u *unit) bool {
		return a.isOpen(u) && !a.offered[u.id] && !u.fixed && (u.parent == nil || a.needed[u.parent.id])
	})
	ready := where(open, func(u *unit) bool { return !u.passive || !used.referred[u.id] })
	if len(ready) == 0 && len(a.queue) == 0 {
		ready = open
	}
	var unused []*unit
	siblings := map[*unit][]*unit{}
	for _, u := range ready {
		a.offered[u.id] = true
		if (u.passive || u.parent == nil) && !used.includes(u) {
			unused = append(unused, u)
		} else {
			key := cmp.Or(u.parent, u)
			siblings[key] = append(siblings[key], u)
		}
	}
	a.push(unused)
	for _, key := range a.units {
		a.push(siblings[key])
	}
	a.offerEmptiedFiles()
}

// offerEmptiedFiles puts first the files that were needed for what they no longer hold.
func (a *agenda) offerEmptiedFiles() {
	for _, f := range a.files {
		empty := len(f.root.children) > 0 && !slices.ContainsFunc(f.root.children, a.state.has)
		if empty && a.needed[f.root.id] && !slices.Contains(a.emptied, f.root) {
			a.emptied = append(a.emptied, f.root)
			a.queue = append(a.queue, cut{units: []*unit{f.root}, despiteNeed: true, weight: math.MaxInt32})
		}
	}
}

// push weighs a cut by how many tokens it deletes. A single unit that others depend on waits for those.
func (a *agenda) push(units []*unit) {
	if len(units) == 0 {
		return
	}
	c := cut{units: units}
	after, hasDependants := a.with(a.state, c), false
	for _, u := range a.units {
		hasDependants = hasDependants || after[u.id] != a.state[u.id] && !u.within(units[0])
	}
	if len(units) > 1 || !hasDependants || units[0].parent == nil {
		a.deleteUnused(after, a.usage(a.state))
		for _, u := range a.units {
			if after[u.id] != a.state[u.id] {
				c.weight += len(u.tokens) + 1
			}
		}
	}
	a.queue = append(a.queue, c)
}

// pop takes the heaviest cut, or of equals the latest in the program. It leaves out units that have been settled.
func (a *agenda) pop() cut {
	last := func(c cut) int { return c.units[len(c.units)-1].id }
	slices.SortStableFunc(a.queue, func(x, y cut) int { return cmp.Or(x.weight-y.weight, last(x)-last(y)) })
	c := a.queue[len(a.queue)-1]
	a.queue = a.queue[:len(a.queue)-1]
	if !c.unwrap && !c.despiteNeed {
		c.units = where(c.units, a.isOpen)
	}
	return c
}

// failed learns from a cut that lost the bug.
func (a *agenda) failed(c cut) {
	switch {
	case c.unwrap || c.despiteNeed:
	case len(c.units) == 1:
		a.need(c.units[0])
		a.refused = append(a.refused, c.units[0])
	default:
		a.push(c.units[:len(c.units)/2])
		a.push(c.units[len(c.units)/2:])
	}
}

// blocked learns from a cut that apply refused.
func (a *agenda) blocked(c cut) {
	if c.unwrap || c.despiteNeed {
		return
	}
	for _, u := range c.units {
		if a.isOpen(u) && a.apply(cut{units: []*unit{u}}) == nil {
			a.need(u)
		}
	}
	if rest := where(c.units, a.isOpen); len(rest) < len(c.units) {
		a.push(rest)
	} else {
		a.failed(c)
	}
}

// offerUnwrapping queues the removal of each loop, condition or block from around its body. A checker
// is taken from all its calls at once, so that it can go too.
func (a *agenda) offerUnwrapping() {
	left := where(a.units, a.state.keeps)
	for _, u := range left {
		var units []*unit
		if u.wraps {
			units = []*unit{u}
		} else if len(u.defines) == 1 && u.passive && !u.pinned {
			units = where(left, func(call *unit) bool { return call.checker == u.defines[0] })
		}
		if len(units) > 0 {
			a.queue = append(a.queue, cut{units: units, unwrap: true})
		}
	}
}

// offerPairs queues neighbours that may be needed only by each other, such as a step on the GPU and its reference.
func (a *agenda) offerPairs() {
	for _, parent := range a.units {
		left := where(parent.children, a.state.has)
		for i := 1; i < len(left); i++ {
			pair := left[i-1 : i+1]
			if slices.Contains(a.refused, pair[0]) && slices.Contains(a.refused, pair[1]) && parent.parent != nil {
				a.queue = append(a.queue, cut{units: pair, despiteNeed: true})
			}
		}
	}
}

// offerEachAlone takes nothing for granted. A statement may be needed only by the rest of its block, and a function
// that seems to be left unused may be one that a library calls.
func (a *agenda) offerEachAlone() {
	for _, u := range a.units {
		if a.state.keeps(u) && !u.passive && !u.fixed && (u.parent == nil || !u.parent.fixed) {
			alone := cut{units: []*unit{u}, despiteNeed: true, weight: 1}
			a.queue = append(a.queue, alone, cut{units: alone.units, despiteNeed: true, leavesUnused: true})
		}
	}
}
