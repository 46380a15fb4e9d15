package cuda

import (
	"path"
	"regexp"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/stacks"
)

var kernelStacks = &stacks.GPU{
	Errors: []string{
		"illegal memory access", "misaligned address", "illegal instruction was encountered",
		"unspecified launch failure", "device-side assert", "not supported on global/shared address space",
		"invalid program counter", "hardware stack error",
		"cudaErrorIllegal", "cudaErrorMisalignedAddress", "cudaErrorLaunchFailure", "cudaErrorAssert",
		"cudaErrorInvalidAddressSpace", "cudaErrorInvalidPc", "cudaErrorHardwareStackError",
		"CUDA_ERROR_ILLEGAL_ADDRESS", "CUDA_ERROR_ILLEGAL_INSTRUCTION", "CUDA_ERROR_MISALIGNED_ADDRESS",
		"CUDA_ERROR_LAUNCH_FAILED", "CUDA_ERROR_ASSERT", "CUDA_ERROR_INVALID_ADDRESS_SPACE", "CUDA_ERROR_INVALID_PC",
		"CUDA_ERROR_HARDWARE_STACK_ERROR",
	},
	ErrorCode: regexp.MustCompile(`(?i)(?:err|code|status|result|fail|return)\w*\W{1,3}(?:700|710|71[4-9])\b`),
	Recipes: []stacks.Recipe{
		{Tool: "cuda-gdb", Script: dumpCore, Read: readDebugger},
		{Tool: "compute-sanitizer", Script: sanitize, Read: readSanitizer},
	},
	Packages:  commandSpecs,
	Debugger:  "cuda-gdb",
	Library:   "/libcuda.so",
	Helper:    "/libcudadebugger.so",
	Commands:  []string{`echo \n@@ focus\n`, "cuda kernel block thread", `echo \n@@ device\n`, "backtrace 64"},
	Read:      readDebugger,
	LineFlags: map[string]string{"NVCC_APPEND_FLAGS": "-lineinfo -g"},
}

// dumpCore leaves all memory out of the dump, which could otherwise be as large as the GPU's.
const dumpCore = `skip=skip_nonrelocated_elf_images
for memory in global shared local constbank; do skip=$skip,skip_${memory}_memory; done
CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE=$TMPDIR/gpurepro-core.%p CUDA_COREDUMP_GENERATION_FLAGS=$skip \
  sh -c "$1" >/dev/null 2>&1
for core in "$TMPDIR"/gpurepro-core.*; do
  [ -f "$core" ] && cd / && on_gpu -ex "target cudacore $core" 2>&1
  break
done`

const sanitize = `compute-sanitizer --target-processes all --report-api-errors no --show-backtrace device \
  --print-limit 1 --log-file "$TMPDIR/gpurepro-sanitizer.%p" sh -c "$1" >/dev/null 2>&1
cat "$TMPDIR"/gpurepro-sanitizer.*`

var (
	exception   = regexp.MustCompile(`(?m)^CUDA Exception: (.*\S)`)
	trigger     = regexp.MustCompile(`(?m)^The exception was triggered at PC 0x\w+ +(.+?) +\(([^\n:]+):(\d+)\)`)
	focus       = regexp.MustCompile(`block (\([\d,]+\)), thread (\([\d,]+\))`)
	finding     = regexp.MustCompile(`(?m)^=+ (\S.*)\n((?:=+  .*\n)+)`)
	culprit     = regexp.MustCompile(`by thread (\([\d,]+\)) in block (\([\d,]+\))`)
	deviceFrame = regexp.MustCompile(`(?m)^=+ +(?:at |Device Frame: ?)(.+?)(?:\+0x\w+)?(?: in (.+):(\d+))?$`)
)

// readDebugger reads cuda-gdb's account of a core dump, or of a kernel that is running.
func readDebugger(output string) []repro.Stack {
	sections := stacks.Sections(output)
	where, frames := focus.FindStringSubmatch(sections["focus"]), stacks.Backtrace(sections["device"])
	if where == nil || len(frames) == 0 {
		return nil
	}
	stack := repro.Stack{
		Kind: repro.DeviceStack, Frames: frames, Kernel: frames[len(frames)-1].Function,
		Block: where[1], Thread: where[2],
	}
	if m := exception.FindStringSubmatch(output); m != nil {
		stack.Fault = m[1]
	}
	if strings.HasPrefix(stack.Fault, "Warp ") { // The focus is then on its first thread, whichever was at fault.
		stack.Thread = ""
	}
	// A warp runs on for a little after its fault, so the innermost frame may be past the line.
	if m := trigger.FindStringSubmatch(output); m != nil {
		at := repro.Frame{Function: m[1], File: m[2], Line: stacks.Number(m[3])}
		if stacks.BareName(at.Function) != stacks.BareName(frames[0].Function) {
			stack.Frames = append([]repro.Frame{at}, frames...)
		} else if path.Base(at.File) == path.Base(frames[0].File) {
			frames[0].Line = at.Line
		}
	}
	return []repro.Stack{stack}
}

// readSanitizer reads the first of compute-sanitizer's findings that names a thread.
func readSanitizer(output string) []repro.Stack {
	for _, m := range finding.FindAllStringSubmatch(strings.ReplaceAll(output, "\r", ""), -1) {
		where := culprit.FindStringSubmatch(m[2])
		if where == nil {
			continue
		}
		stack := repro.Stack{Kind: repro.DeviceStack, Fault: m[1], Thread: where[1], Block: where[2]}
		for _, f := range deviceFrame.FindAllStringSubmatch(m[2], -1) {
			stack.Frames = append(stack.Frames, repro.Frame{Function: f[1], File: f[2], Line: stacks.Number(f[3])})
			stack.Kernel = f[1]
		}
		return []repro.Stack{stack}
	}
	return nil
}
