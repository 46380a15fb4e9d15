package dispatch

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/store"
)

// machinesNamed is how many machines a waiting run's reason names, so that it stays readable.
const machinesNamed = 3

// waiting is why a queued run has not started.
type waiting struct {
	reason   string
	position int  // among the runs that wait for the same machines; 0 when none can take it
	expiring bool // no connected machine could take it, so it ends after Config.Expiry
}

type seatObstacle struct {
	seat *seat
	obstacle
	unnamed bool // neither the machine nor its reason may be shown
}

// Waiting says what a queued run waits for, and its position if that is a machine's turn.
func (d *Dispatcher) Waiting(runID string) (reason string, position int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	state, known := d.waiting[runID]
	switch {
	case !known:
		return "Looking for a machine that can run it.", 0
	case state.position > 0:
		return fmt.Sprintf("Number %d in the queue. %s", state.position, state.reason), state.position
	}
	return state.reason, 0
}

// A blockage is why no seat takes the runs that have the same requirements.
type blockage struct {
	reason      string
	lineLengths []*int // how many runs wait for each configuration that could take them
}

// addRun puts one more run at the end of each of those lines, and gives its position in the shortest.
func (b blockage) addRun() waiting {
	if len(b.lineLengths) == 0 {
		return waiting{reason: b.reason, expiring: true}
	}
	position := math.MaxInt
	for _, length := range b.lineLengths {
		*length++
		position = min(position, *length)
	}
	return waiting{reason: b.reason, position: position}
}

func (p *pass) explain(entry *store.Entry, obstacles []seatObstacle) blockage {
	temporary := slices.DeleteFunc(slices.Clone(obstacles), func(o seatObstacle) bool { return !o.temporary })
	if len(temporary) == 0 {
		return blockage{reason: "Waiting for " + describeWanted(entry) + ". " + describeObstacles(obstacles)}
	}
	lines := map[*int]bool{}
	for _, o := range temporary {
		if p.lineLengths[o.seat.configuration] == nil {
			p.lineLengths[o.seat.configuration] = new(int)
		}
		lines[p.lineLengths[o.seat.configuration]] = true
	}
	return blockage{reason: describeObstacles(temporary), lineLengths: slices.Collect(maps.Keys(lines))}
}

func describeWanted(entry *store.Entry) string {
	switch needs := repro.DescribeNeeds(entry.Report.Needs); {
	case entry.Run.WantAgent != "" && entry.Run.SweepID != "":
		return "the machine and configuration that the sweep began on"
	case entry.Run.WantAgent != "" && entry.Report.ShrunkFrom != "" && !entry.Report.Approved:
		return "the machine that shrank it"
	case entry.Run.WantOwner != "" && entry.Run.WantAgent == "":
		return "a machine of the person who asked for it"
	case entry.Run.WantAgent != "":
		return "the machine that was asked for"
	case entry.Run.WantConfiguration != "":
		return "a machine with the configuration that was asked for"
	case needs != "":
		return "a machine with " + needs
	default:
		return "a machine"
	}
}

func describeObstacles(obstacles []seatObstacle) string {
	var sentences []string
	for _, o := range obstacles {
		if len(sentences) == machinesNamed {
			return strings.Join(sentences, " ") + " Others cannot take it now either."
		}
		text := "The machine “" + o.seat.link.agent.Name + "” " + o.reason + "."
		if o.unnamed {
			text = "Its submitter's own machine cannot take it now."
		}
		if !slices.Contains(sentences, text) {
			sentences = append(sentences, text)
		}
	}
	if len(sentences) == 0 {
		return "None is connected."
	}
	return strings.Join(sentences, " ")
}
