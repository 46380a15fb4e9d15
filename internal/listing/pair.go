package listing

import (
	"regexp"
	"slices"
)

// A Pair is the same kernel in two listings. A side that lacks it is nil.
type Pair struct{ A, B *Kernel }

// Either returns A if there is one.
func (p Pair) Either() *Kernel {
	if p.A != nil {
		return p.A
	}
	return p.B
}

// In returns the code of both sides in one form.
func (p Pair) In(form Form) (a, b []Line) {
	if p.A != nil {
		a = p.A.In(form)
	}
	if p.B != nil {
		b = p.B.In(form)
	}
	return a, b
}

// Differs reports whether the sides differ in one form.
func (p Pair) Differs(form Form) bool { return !Same(p.In(form)) }

// arguments are a template's and a function's.
var arguments = regexp.MustCompile(`\b[<(].*`)

// likenesses say what two kernels must share to be paired, the strictest first.
var likenesses = []func(*Kernel) [3]string{
	func(k *Kernel) [3]string { return [3]string{k.Name, k.Arch, k.Program} },
	func(k *Kernel) [3]string { return [3]string{k.Name, k.Arch} },
	func(k *Kernel) [3]string { return [3]string{k.Name} },
	func(k *Kernel) [3]string { return [3]string{arguments.ReplaceAllString(k.Name, "")} },
}

// Pairs has each kernel of a in order, and then those that only b has.
func Pairs(a, b Listing) []Pair {
	pairs := make([]Pair, len(a.Kernels))
	for i := range pairs {
		pairs[i].A = &a.Kernels[i]
	}
	unpaired := make([]*Kernel, len(b.Kernels))
	for i := range unpaired {
		unpaired[i] = &b.Kernels[i]
	}
	for _, likeness := range likenesses {
		waiting := map[[3]string][]*Kernel{}
		for _, k := range unpaired {
			waiting[likeness(k)] = append(waiting[likeness(k)], k)
		}
		for i, pair := range pairs {
			if key := likeness(pair.A); pair.B == nil && len(waiting[key]) > 0 {
				pairs[i].B, waiting[key] = waiting[key][0], waiting[key][1:]
				unpaired = slices.DeleteFunc(unpaired, func(k *Kernel) bool { return k == pairs[i].B })
			}
		}
	}
	for _, k := range unpaired {
		pairs = append(pairs, Pair{B: k})
	}
	return pairs
}
