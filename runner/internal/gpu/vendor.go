package gpu

import (
	"context"
	"fmt"

	"gpurepro/repro"
)

// A Vendor speaks to one maker's driver. It works on the host, outside the sandbox.
type Vendor interface {
	Maker() string
	// Devices lists the GPUs that this process may use, each with the result of its self-test.
	Devices(context.Context) []Device
	// SelfTest says what is wrong with a GPU now.
	SelfTest(context.Context, Device) error
	// Uses lists the processes that compute on any of the GPUs. With an error, the list may be incomplete.
	Uses(context.Context) ([]Use, error)
	// Activity says, by index, what some of its GPUs are doing. It leaves out those of which that cannot be told.
	Activity(context.Context, []Device) map[int]Activity
	// Serials lists the serial numbers of all the machine's cards, which must stay out of the evidence.
	Serials(context.Context) []string

	// Access says what the driver needs to see. It runs no tool, so that the sandbox need not wait for one.
	Access() Access
	// Selection gives the variables that show a command these of its GPUs, and none of its others.
	Selection([]Device) map[string]string
}

// Access is what a sandbox must show of the host.
type Access struct {
	DeviceNodes []string          // patterns
	Folders     []string          // or files; those that do not exist are passed over
	Links       map[string]string // the target of each
}

// A Use is one process's hold on a GPU.
type Use struct {
	GPU     string // its UUID, if known
	Process int
	Memory  repro.Size
}

// Activity is what a GPU is doing. The zero value is an idle one.
type Activity struct {
	// Program names one that computes on the GPU. It counts even while it pauses, since it may go on at any time.
	Program string
	// Load is how much of the time the GPU is busy, in percent. It tells a game from an idle desktop.
	Load int
}

// NameProcess describes a process to the machine's owner. Its name may be empty.
func NameProcess(id int, name string) string {
	if name == "" {
		return fmt.Sprint("process ", id)
	}
	return fmt.Sprintf("%s (process %d)", name, id)
}
