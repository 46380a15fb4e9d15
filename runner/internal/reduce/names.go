package reduce

import "slices"

// A scope has the units that define each name.
type scope struct {
	parent    *scope
	names     map[string][]*unit
	shared    []string // that Python's global or nonlocal leaves to the parent
	unordered bool     // a use may come before the definition
	local     bool     // inside a function of C
	class     bool     // the body of a class of Python
}

// A use is a name in a unit's code.
type use struct {
	by     *unit
	name   string
	writes bool // it may give the variable a value
}

func (s *scope) add(name string, definer *unit) {
	if s.names == nil {
		s.names = map[string][]*unit{}
	}
	s.names[name] = append(s.names[name], definer)
}

func (s *scope) share(name string) { s.shared = append(s.shared, name) }

// owning finds the scope in which an assignment binds the name.
func (s *scope) owning(name string) *scope {
	if slices.Contains(s.shared, name) && s.parent != nil {
		return s.parent.owning(name)
	}
	return s
}

func (s *scope) outermost() *scope {
	if s.parent == nil {
		return s
	}
	return s.parent.outermost()
}

// resolve links each unit to the definitions of the names that it uses. One that reads a variable which is declared
// without a value is also linked to the statements that write it.
func resolve(uses []use) {
	writers, readers := map[*unit][]*unit{}, map[*unit][]*unit{}
	seen := map[use]bool{}
	for _, u := range uses {
		if seen[u] {
			continue
		}
		seen[u] = true
		definers := u.definers()
		u.by.refersTo(definers)
		switch {
		case len(definers) != 1 || !definers[0].unset:
		case u.writes:
			writers[definers[0]] = append(writers[definers[0]], u.by)
		default:
			readers[definers[0]] = append(readers[definers[0]], u.by)
		}
	}
	for variable, all := range readers {
		for _, reader := range all {
			reader.needs(where(writers[variable], func(writer *unit) bool {
				return writer.id <= reader.id || !variable.scope.local
			})...)
		}
	}
}

func (u use) definers() []*unit {
	for s := u.by.scope; s != nil; s = s.parent {
		all := s.names[u.name]
		if own := where(all, u.by.sharesClassWith); len(own) > 0 && s.unordered {
			return own
		}
		earlier := where(all, func(d *unit) bool { return d.id < u.by.id || d == u.by && (d.function || s.local) })
		switch here := where(all, func(d *unit) bool { return d.file == u.by.file && !d.prototype }); {
		case len(all) == 0:
		case s.unordered && len(here) > 0:
			return where(all, func(d *unit) bool { return d.file == u.by.file })
		case s.unordered, len(earlier) == 0 && !s.local && s != u.by.scope:
			return all
		case len(earlier) > 0:
			if !s.local && slices.ContainsFunc(all, func(d *unit) bool { return d.id > u.by.id && d.passive }) {
				u.by.mentions = append(u.by.mentions, u.name) // In a loop, a later assignment reaches it too.
			}
			return earlier
		}
	}
	return nil
}

// sharesClassWith is for the attributes of self, whose names Python's classes often have in common.
func (u *unit) sharesClassWith(other *unit) bool {
	for ; u != nil; u = u.parent {
		if u.scope != nil && u.scope.class && u.scope != u.parent.scope {
			return other.within(u)
		}
	}
	return false
}

// refersTo asks for both a definition and a prototype, unless the definition comes earlier in the same file.
func (u *unit) refersTo(definers []*unit) {
	prototypes := where(definers, func(d *unit) bool { return d.prototype })
	definitions := where(definers, func(d *unit) bool { return !d.prototype })
	for _, prototype := range prototypes {
		if !slices.ContainsFunc(prototype.links, func(l link) bool { return !l.refers }) {
			prototype.needs(definitions...)
		}
	}
	if slices.ContainsFunc(definitions, func(d *unit) bool { return d.file == u.file && d.id <= u.id }) {
		prototypes = nil
	}
	for _, oneOf := range [][]*unit{definitions, prototypes} {
		if len(oneOf) > 0 {
			u.links = append(u.links, link{oneOf: oneOf, refers: true})
		}
	}
}

func where(units []*unit, wanted func(*unit) bool) (found []*unit) {
	for _, u := range units {
		if wanted(u) {
			found = append(found, u)
		}
	}
	return found
}
