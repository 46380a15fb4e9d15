package reduce

import "slices"

type status byte

const (
	kept      status = iota
	unwrapped        // its own tokens are gone, and its children stay
	deleted
)

// A state has the status of each unit of a program, by its id.
type state []status

func (s state) keeps(u *unit) bool { return s[u.id] == kept }
func (s state) has(u *unit) bool   { return s[u.id] != deleted }

// A cut deletes some units, or unwraps one.
type cut struct {
	units  []*unit
	unwrap bool
	// despiteNeed is for units that could not be deleted one at a time.
	despiteNeed bool
	// leavesUnused is for a cut that may have failed only because something that went with it is used out of our sight.
	leavesUnused bool
	weight       int // the heaviest is tried first
}

// with makes a cut, and deletes whatever cannot stand without its units.
func (p *Program) with(before state, c cut) state {
	s := slices.Clone(before)
	for _, u := range c.units {
		switch {
		case !c.unwrap:
			s[u.id] = deleted
		case s.keeps(u):
			s[u.id] = unwrapped
			if u.head != nil {
				s[u.head.id] = deleted
			}
		}
	}
	p.deleteBroken(s)
	return s
}

func (p *Program) deleteBroken(s state) {
	unmet := func(l link) bool { return !slices.ContainsFunc(l.oneOf, s.keeps) }
	for changed := true; changed; {
		changed = false
		for _, u := range p.units {
			orphaned := u.parent != nil && !s.has(u.parent)
			emptied := len(u.body) > 0 && !slices.ContainsFunc(u.body, s.has)
			if s.has(u) && (orphaned || emptied || s.keeps(u) && slices.ContainsFunc(u.links, unmet)) {
				s[u.id], changed = deleted, true
			}
		}
	}
}

// deleteUnused deletes the passive units that were used before a cut, and are no longer. One that nothing ever referred
// to may be called in a way that we cannot see, so it takes a cut of its own.
func (p *Program) deleteUnused(s state, before usage) {
	for changed := true; changed; {
		changed = false
		now := p.usage(s)
		for _, u := range p.units {
			if s.keeps(u) && u.passive && !u.pinned && before.includes(u) && !now.includes(u) {
				s[u.id], changed = deleted, true
			}
		}
		p.deleteBroken(s)
	}
}

func (p *Program) losesPinned(s state) bool {
	return slices.ContainsFunc(p.units, func(u *unit) bool { return u.pinned && !s.has(u) })
}

// A usage says what the units of a state refer to.
type usage struct {
	referred  []bool // by id
	mentioned map[string][]*unit
}

func (p *Program) usage(s state) usage {
	found := usage{referred: make([]bool, len(s)), mentioned: map[string][]*unit{}}
	for _, u := range p.units {
		if !s.keeps(u) {
			continue
		}
		for _, name := range u.mentions {
			found.mentioned[name] = append(found.mentioned[name], u)
		}
		for _, l := range u.links {
			for _, other := range l.oneOf {
				if (l.refers || other.parent == nil) && !u.within(other) {
					found.referred[other.id] = true
				}
			}
		}
	}
	return found
}

func (g usage) includes(u *unit) bool {
	isOutside := func(by *unit) bool { return !by.within(u) }
	return g.referred[u.id] || slices.ContainsFunc(u.defines, func(name string) bool {
		return slices.ContainsFunc(g.mentioned[name], isOutside)
	})
}
