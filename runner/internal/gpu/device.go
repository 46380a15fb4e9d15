package gpu

import (
	"context"

	"gpurepro/repro"
)

// These are the makers of GPUs that have seats.
const (
	NVIDIA = "NVIDIA"
	AMD    = "AMD"
	Intel  = "Intel"
)

// A Device is one GPU. The zero value stands for none.
type Device struct {
	API   repro.Need // the API whose Vendor found it
	Index int        // as the vendor's own tool numbers it
	UUID  string
	// Selector is the value of the API's SelectionVariable that shows only this GPU.
	Selector string

	Maker string
	// PCIAddress is spelled as in /sys, such as 0000:0a:00.0. It is empty where it is unknown, or there is none.
	PCIAddress string

	Name       string
	Driver     string // its version
	Capability string
	Memory     repro.Size
	Problem    string // why it failed its self-test
}

// A Vendor speaks to one maker's driver. It works on the host, outside the sandbox.
type Vendor interface {
	// Devices lists the GPUs that this process may use, each with the result of its self-test.
	Devices(context.Context) []Device
	// SelfTest says what is wrong with a GPU now.
	SelfTest(context.Context, Device) error
	// Uses lists the processes that compute on any of the GPUs. With an error, the list may be incomplete.
	Uses(context.Context) ([]Use, error)
	// Serials lists the serial numbers of all the machine's cards, which must stay out of the evidence.
	Serials(context.Context) []string
}

// A Use is one process's hold on a GPU.
type Use struct {
	GPU     string // its UUID
	Process int
	Memory  repro.Size
}

// A Toolkit is one installation of an API's compiler and libraries. The zero value stands for none.
type Toolkit struct {
	API       repro.Need
	Root      string // the sandbox shows all of this folder
	Version   string
	Variables map[string]string // for every command

	// These folders are left out where the system's own serve.
	Programs, Headers, Libraries []string
}
