package cuda

import (
	"fmt"
	"os"
	"testing"

	"gpurepro/repro"
	"gpurepro/runner/internal/stacks"
)

// The outputs were recorded on an H100 with CUDA 13.0, from the programs in e2e/testdata/stacks.
func TestToolsOutputGivesAKernelsStack(t *testing.T) {
	folder := stacks.Folder{
		Repro: &repro.Repro{Files: repro.Files{"main.cu": nil, "main.py": nil}}, Path: "/repro",
		Redact: func(text string) string { return text },
	}
	for name, c := range map[string]struct {
		read func(string) []repro.Stack
		want string
	}{
		"core": {
			read: readDebugger, want: "Warp Illegal Address|fill (2,0,0)  [store at main.cu:4 fill at main.cu:10]",
		},
		"running":            {read: readDebugger, want: "|spin (0,0,0) (0,0,0) [spin at main.cu:9]"},
		"core-of-ended-warp": {read: readDebugger}, // cuda-gdb itself aborts
		"sanitizer": {
			read: readSanitizer,
			want: "Invalid __global__ write of size 4 bytes|fill (2,0,0) (5,0,0) [store at main.cu:4 fill at main.cu:8]",
		},
	} {
		output, err := os.ReadFile("testdata/" + name + ".txt")
		got := ""
		for _, s := range folder.Publish(c.read(string(output))) {
			got += fmt.Sprintf("%s|%s %s %s %v", s.Fault, s.Kernel, s.Block, s.Thread, s.Frames)
		}
		if got != c.want || err != nil {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
	}
}
