package packages

import (
	"slices"
	"strings"

	"gpurepro/repro"
)

// pinsOf returns the part of a lock that constrains a solve, in one order.
func pinsOf(constraints *repro.Lock) repro.Lock {
	if constraints == nil {
		return repro.Lock{}
	}
	return repro.Lock{Conda: sortedPins(constraints.Conda), Pip: sortedPins(constraints.Pip)}
}

func sortedPins(pins []repro.Pin) []repro.Pin {
	return slices.SortedFunc(slices.Values(pins), func(a, b repro.Pin) int { return strings.Compare(a.Name, b.Name) })
}

func hasPins(lock repro.Lock) bool { return len(lock.Conda)+len(lock.Pip) > 0 }

func findPin(pins []repro.Pin, name string) (repro.Pin, bool) {
	if i := slices.IndexFunc(pins, func(pin repro.Pin) bool { return pin.Name == name }); i >= 0 {
		return pins[i], true
	}
	return repro.Pin{}, false
}

// keeps reports whether no installed package differs from its pin. A conda build has one archive, so its hash must
// agree too. A wheel has no build, and its hash depends on the platform.
func keeps(installed, pins []repro.Pin) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return !slices.ContainsFunc(installed, func(have repro.Pin) bool {
		pin, pinned := findPin(pins, have.Name)
		sameArchive := pin.Build == "" || agree(have.Build, pin.Build) && agree(have.SHA256, pin.SHA256)
		return pinned && (have.Version != pin.Version || !sameArchive)
	})
}
