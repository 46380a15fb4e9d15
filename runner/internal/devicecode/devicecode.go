// Package devicecode gets the PTX and SASS out of a CUDA build, with cuobjdump and nvdisasm.
//
// The code always comes from the judged build. A second build, with -lineinfo, lends it lines and spills where the
// instructions of both are the same.
package devicecode

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gpurepro/repro"
)

// Version is part of a cached listing's key. Raise it after a change to what Read makes of the same dumps.
const Version = 1

// Tools are the commands that the script needs.
var Tools = []repro.Need{"cmd:cuobjdump", "cmd:nvdisasm"}

//go:embed dump.sh
var dump string

// A Request says what to dump. Its folders are named as the script sees them.
type Request struct {
	Build     string // the command; empty if there can be no second build
	BuildTime time.Duration
	Judged    string // holds what the attempts started from
	Rebuilt   string // holds the sources, and the second build afterwards
	Dumps     string // is for Read

	// Capability is that of the GPU which ran the code, such as 9.0. If nothing ran, all architectures are kept.
	Capability string
	ForcesJIT  bool // the driver was told to ignore all SASS
}

// Script leaves the dumps in their folder.
func (r Request) Script() string {
	archs := strings.Join(r.runnable(), " ")
	if r.ForcesJIT {
		archs = "none"
	}
	seconds := strconv.Itoa(max(1, int(r.BuildTime.Seconds())))
	script := "set --"
	for _, argument := range []string{r.Build, seconds, r.Judged, r.Rebuilt, r.Dumps, archs} {
		script += " '" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
	}
	return script + "\n" + dump
}

// runnable lists the architectures whose SASS the GPU can run, in the order in which its driver prefers them.
func (r Request) runnable() []string {
	own := archNumber(r.Capability)
	if own == 0 {
		return nil
	}
	archs := []string{fmt.Sprintf("sm_%da", own)}
	for number := own; number/10 == own/10; number-- {
		archs = append(archs, fmt.Sprintf("sm_%df", number), fmt.Sprintf("sm_%d", number))
	}
	return archs
}

// archNumber gives 90 for both sm_90a and 9.0, and 0 for neither.
func archNumber(arch string) int {
	number, _ := strconv.Atoi(strings.Replace(strings.Trim(arch, "sm_af"), ".", "", 1))
	return number
}
