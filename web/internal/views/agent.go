package views

import (
	"slices"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// An Agent is a registered machine as it stands now.
type Agent struct {
	store.Agent
	Live []wire.Seat // of its connected processes
}

// Online reports whether the agent is connected.
func (a Agent) Online() bool { return len(a.Live) > 0 }

func (a Agent) seats() []wire.Seat {
	if a.Online() {
		return a.Live
	}
	return a.Hello.Status.Seats
}

// Configurations describes each distinct configuration that the agent offers, or last offered.
func (a Agent) Configurations() []repro.Machine {
	machines := []repro.Machine{}
	for _, seat := range a.seats() {
		same := func(m repro.Machine) bool { return m.Configuration() == seat.Machine.Configuration() }
		if !slices.ContainsFunc(machines, same) {
			machines = append(machines, seat.Machine)
		}
	}
	return machines
}

// gpus has one seat for each of the agent's GPUs.
func (a Agent) gpus() []wire.Seat {
	var gpus []wire.Seat
	for _, seat := range a.seats() {
		if seat.Machine.HasGPU() && !slices.ContainsFunc(gpus, func(s wire.Seat) bool { return s.GPU == seat.GPU }) {
			gpus = append(gpus, seat)
		}
	}
	return gpus
}

func (a Agent) appearance() appearance {
	switch {
	case !a.Online():
		return appearance{label: "Offline", tone: "neutral", icon: barredIcon}
	case a.Paused:
		return appearance{label: "Paused", tone: "warn", icon: clockIcon}
	case slices.ContainsFunc(a.Live, func(s wire.Seat) bool { return s.Withdrawn }):
		return appearance{label: "GPU withdrawn", tone: "bad", icon: alertIcon}
	default:
		return appearance{label: "Online", tone: "good", icon: checkIcon}
	}
}

func (a Agent) ownership() string {
	if a.Contributor {
		return "Only for the contributor " + a.Owner
	}
	return "Lent by " + a.Owner
}

func (a Agent) accepts() string {
	switch a.Hello.Accept {
	case "":
		return "has never connected"
	case wire.AcceptApproved:
		return "runs presets and approved code"
	default:
		return "runs presets only"
	}
}

func (a Agent) health(seat wire.Seat) string {
	switch {
	case !a.Online():
		return "Offline"
	case seat.Machine.HasGPU() && slices.Contains(a.Spared, seat.GPU):
		return "Switched off by its owner"
	case seat.Unavailable != "":
		return "The machine " + seat.Unavailable
	case a.Paused:
		return "Paused by its owner"
	default:
		return "Ready"
	}
}

// A Registration is a new agent, with the commands that start it.
type Registration struct {
	ID, Name string
	Join     string // fetches the server's own program first
	Start    string
	Platform string // of that program
	Private  bool   // strangers cannot reach the server's address
}
