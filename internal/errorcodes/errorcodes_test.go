package errorcodes

import (
	"strings"
	"testing"
)

func TestOnlyALineThatNamesAnErrorIsExplained(t *testing.T) {
	for line, want := range map[string]string{
		"RuntimeError: CUDA error: an illegal memory access was encountered": "invalid address",
		"sync: CUDA error 700":                       "invalid address",
		"clSetKernelArg failed: INVALID_ARG_SIZE":    "argument's size",
		"clBuildProgram(p, 1, &d, 0, 0, 0): -11":     "did not compile",
		"launch: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES": "registers",
		"700 wrong sums, the worst is -5":            "",
		"CUDA error 7000":                            "",
	} {
		if got := Explain(line); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q gave %q", line, got)
		}
	}
}
