package sandbox

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestOutputThatWaitsInATerminalOutlastsTheDeadline(t *testing.T) {
	ours, theirs, err := openTerminal(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	theirs.WriteString("last words\n")
	theirs.Close()
	ours.SetReadDeadline(time.Now())
	var got strings.Builder
	if copyOutput(&got, ours); got.String() != "last words\n" {
		t.Errorf("got %q", &got)
	}
}

// closesEarly fails its first read, as a real terminal does about once in 25,000 on a busy machine.
type closesEarly struct {
	terminalReader
	failed bool
}

func (c *closesEarly) Read(into []byte) (int, error) {
	if !c.failed {
		c.failed = true
		return 0, syscall.EIO
	}
	return c.terminalReader.Read(into)
}

func TestOutputThatFollowsTheNewsOfAClosedTerminalIsKept(t *testing.T) {
	ours, theirs, err := openTerminal(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	theirs.WriteString("last words\n")
	theirs.Close()
	var got strings.Builder
	if copyOutput(&got, &closesEarly{terminalReader: ours}); got.String() != "last words\n" {
		t.Errorf("got %q", &got)
	}
}
