// Package toolkits is the table of the CUDA releases that can be installed, and of what each asks of a machine.
// Agents choose from it, and the server matches runs by it.
package toolkits

import (
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/needs"
	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// A Release is one minor release of the toolkit.
type Release struct {
	Version string
	// Driver is the one that came with it. An older one of the same major release runs most of its programs, but
	// not their PTX, and that failure could pass for the bug.
	Driver       string
	Capabilities [2]string // of the oldest and the newest GPU that its nvcc compiles for
	NewestGCC    int
}

var releases = []Release{
	{Version: "12.0", Driver: "525", Capabilities: [2]string{"5.0", "9.0"}, NewestGCC: 12},
	{Version: "12.1", Driver: "530", Capabilities: [2]string{"5.0", "9.0"}, NewestGCC: 12},
	{Version: "12.2", Driver: "535", Capabilities: [2]string{"5.0", "9.0"}, NewestGCC: 12},
	{Version: "12.3", Driver: "545", Capabilities: [2]string{"5.0", "9.0"}, NewestGCC: 12},
	{Version: "12.4", Driver: "550", Capabilities: [2]string{"5.0", "9.0"}, NewestGCC: 13},
	{Version: "12.5", Driver: "555", Capabilities: [2]string{"5.0", "9.0"}, NewestGCC: 13},
	{Version: "12.6", Driver: "560", Capabilities: [2]string{"5.0", "9.0"}, NewestGCC: 13},
	{Version: "12.8", Driver: "570", Capabilities: [2]string{"5.0", "12.0"}, NewestGCC: 14},
	{Version: "12.9", Driver: "575", Capabilities: [2]string{"5.0", "12.1"}, NewestGCC: 14},
	{Version: "13.0", Driver: "580", Capabilities: [2]string{"7.5", "12.1"}, NewestGCC: 15},
	{Version: "13.1", Driver: "590", Capabilities: [2]string{"7.5", "12.1"}, NewestGCC: 15},
	{Version: "13.2", Driver: "595", Capabilities: [2]string{"7.5", "12.1"}, NewestGCC: 15},
	{Version: "13.3", Driver: "610", Capabilities: [2]string{"7.5", "12.1"}, NewestGCC: 15},
}

var version = regexp.MustCompile(`^\d{1,4}(\.\d{1,4}){0,2}$`)

// IsVersion reports whether text could name a toolkit, as 12, 12.4 and 12.4.131 do.
func IsVersion(text string) bool { return version.MatchString(text) }

// Wanted gathers the bounds on the toolkit from a repro's needs, and from the version that its run names, if any.
// Needed is false if neither asks for a toolkit.
func Wanted(all []repro.Need, version string) (bounds needs.Bounds, needed bool) {
	for _, need := range all {
		if kind, _ := need.Split(); kind == string(repro.NeedCUDA) {
			parsed, _ := needs.Parse(string(need))
			bounds, needed = append(bounds, parsed.Bounds()...), true
		}
	}
	if version != "" {
		return append(bounds, needs.Bound{Operator: "==", Version: version}), true
	}
	return bounds, needed
}

// Usable lists, oldest first, the releases that the machine's driver and GPU can use, and of which some patch may
// be within the bounds. A machine with no NVIDIA GPU only compiles, which it can do with any.
func Usable(machine repro.Machine, bounds needs.Bounds) []Release {
	return slices.DeleteFunc(slices.Clone(releases), func(r Release) bool {
		return !r.mayBeWithin(bounds) || machine.HasNVIDIA() && !r.runsOn(machine)
	})
}

func (r Release) runsOn(machine repro.Machine) bool {
	atLeast := func(a, b string) bool { return pkgspec.Compare(a, b) >= 0 }
	return atLeast(machine.Driver, r.Driver) &&
		atLeast(machine.Capability, r.Capabilities[0]) && atLeast(r.Capabilities[1], machine.Capability)
}

// mayBeWithin leaves a bound on one of the release's own patches to the solver.
func (r Release) mayBeWithin(bounds needs.Bounds) bool {
	return slices.DeleteFunc(slices.Clone(bounds), func(b needs.Bound) bool {
		return strings.HasPrefix(b.Version, r.Version+".")
	}).Allow(r.Version)
}
