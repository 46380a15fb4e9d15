package web

import (
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

// savedResult is a result of oneLine whose bug case printed the line.
func savedResult(t *testing.T, line string) repro.Saved {
	code := reprotest.Load(t, oneLine)
	attempts := map[string][]reprotest.Attempt{"bug": reprotest.Prints(line)}
	events := reprotest.Script{Repro: code, Machine: gpuMachine, Attempts: attempts}.Events()
	return repro.Saved{Format: 1, Files: code.Files, Events: events}
}
