// Package gpu says what the runner must know of a GPU API. Each API fills that in, in a folder of its own below
// this one, and has a row in the runner's table.
package gpu

import (
	"context"
	"io/fs"

	"gpurepro/repro"
	"gpurepro/runner/internal/stacks"
)

// An API is one way for programs to use a GPU. Only its Name and Need are required.
type API struct {
	Name string     // as people write it
	Need repro.Need // of the repros that use it

	// Maker is set for an API that serves only that maker's GPUs.
	Maker string
	// Toolkits finds the API's installations, the owner's choice first.
	Toolkits func(context.Context) []Toolkit
	// Loader is set for an API that any vendor may offer.
	Loader *Loader
	// SelfTests are tried in order until one passes, so each should need less than the one before it. An API with a
	// Loader has one, which runs for each driver.
	SelfTests []SelfTest
	Listing   *Listing
	// WhyNoGPU, if set, explains why the Vendor found none. It returns "" on a machine that seems to have none.
	WhyNoGPU func() string

	// OwnersVariables are passed from the owner's environment to commands.
	OwnersVariables []string

	// Folders lists what the API's drivers read, apart from the system's folders and the toolkits.
	Folders func() []string
	// DeviceNodes are patterns for the nodes that its drivers open.
	DeviceNodes []string

	Tracer *Tracer
	Stacks *stacks.GPU
	Doctor Doctor
}

// A Listing describes all that an API's Loader offers, whether that works or not.
type Listing struct {
	Run, Fallback string // scripts that stand in for the self-test's own
	// Record adds what either printed to the machine. A crash may have cut it short.
	Record func(output string, machine *repro.Machine)
}

// A Tracer is the source of a C library that records a program's use of the API, in package trace's format.
type Tracer struct {
	// Sources has a folder "tracer" with a build.sh, which leaves libgpurepro-NEED.so beside itself or fails with
	// the reason as its last line.
	Sources  fs.FS
	LoadedBy []string // the environment variables that name the library
}

// Doctor is what the doctor command says of an API.
type Doctor struct {
	// Describe passes row what the seats have of the API. There is always at least one seat.
	Describe func(seats []Seat, row func(label, value string))
	// Extras are not needed to run a repro, but its evidence is poorer without them.
	Extras []repro.Need
	// Remedy says how to meet a need, or returns "" for one that is not this API's.
	Remedy func(need repro.Need, machine repro.Machine) string
}

// A Seat is what Describe is told of one pair of GPU and toolkit.
type Seat struct {
	GPU     int // its index
	Machine repro.Machine
	Problem string // why the GPU failed its health check, in words that may be made public
}
