package e2e

import (
	"regexp"
	"strconv"
	"testing"

	"gpurepro/internal/testbed"
)

var initTraceLine = regexp.MustCompile(`(?m)^init (\S+) @.* (\d+) bytes, \d+ allocs$`)

// allocatedByInit gives the bytes that each package's initialiser allocated, and their sum. Unlike a time,
// that is the same on a busy machine.
func allocatedByInit(t *testing.T, argument string) (byPackage map[string]int, total int) {
	cmd := command(t, testbed.Binary(t), argument)
	cmd.Env = append(cmd.Env, "GODEBUG=inittrace=1")
	byPackage = map[string]int{}
	for _, line := range initTraceLine.FindAllStringSubmatch(invoke(t, cmd).stderr, -1) {
		byPackage[line[1]] = check(strconv.Atoi(line[2]))
		total += byPackage[line[1]]
	}
	if total == 0 {
		t.Fatalf("gpurepro %s printed no trace of its initialisers", argument)
	}
	return byPackage, total
}

// Every step starts a supervisor, so every step would pay for an initialiser that ran before the supervisor's.
func TestTheSupervisorStartsBeforeTheSlowInitialisers(t *testing.T) {
	_, whole := allocatedByInit(t, "version")
	byPackage, early := allocatedByInit(t, "gpurepro-supervisor")
	t.Logf("initialisers allocate %d bytes before the supervisor starts, and %d in all", early, whole)
	if early <= whole/5 {
		return
	}
	t.Error("too much runs before the supervisor; see the package comment of runner/internal/supervisor")
	for name, size := range byPackage {
		if size > whole/20 {
			t.Logf("%s allocates %d bytes", name, size)
		}
	}
}
