// Package errorcodes explains the common errors of CUDA and OpenCL.
package errorcodes

import (
	"regexp"
	"strings"
)

// A code is known by any of its names. The runtime's text for it counts as one.
type code struct {
	names   string // separated by |
	number  string
	meaning string // short enough for one line of a post
}

var cuda = []code{
	{number: "1", names: "cudaErrorInvalidValue|CUDA_ERROR_INVALID_VALUE",
		meaning: "an argument of the call is out of range, or is not the kind of pointer that it takes"},
	{number: "2", names: "cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY|CUDA out of memory",
		meaning: "the GPU has too little free memory for this allocation"},
	{number: "3", names: "cudaErrorInitializationError|CUDA_ERROR_NOT_INITIALIZED",
		meaning: "CUDA could not start in this process, as happens in a child forked after CUDA was used"},
	{number: "9", names: "cudaErrorInvalidConfiguration|invalid configuration argument",
		meaning: "the launch asks for an empty grid, or for more threads or blocks than the GPU allows"},
	{number: "35", names: "cudaErrorInsufficientDriver|CUDA driver version is insufficient",
		meaning: "the driver is older than the CUDA runtime that the program was built with"},
	{number: "100", names: "cudaErrorNoDevice|CUDA_ERROR_NO_DEVICE|no CUDA-capable device is detected",
		meaning: "the process can see no GPU"},
	{number: "209", names: "cudaErrorNoKernelImageForDevice|CUDA_ERROR_NO_BINARY_FOR_GPU|no kernel image is available",
		meaning: "the program was built for other GPU architectures than this one"},
	{number: "222", names: "cudaErrorUnsupportedPtxVersion|CUDA_ERROR_UNSUPPORTED_PTX_VERSION|unsupported toolchain",
		meaning: "the PTX comes from a newer toolkit than the driver can compile"},
	{number: "700", names: "cudaErrorIllegalAddress|CUDA_ERROR_ILLEGAL_ADDRESS|an illegal memory access",
		meaning: "an earlier kernel used an invalid address; the call that reports it is seldom the cause"},
	{number: "701", names: "cudaErrorLaunchOutOfResources|CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES|too many resources",
		meaning: "a block of this size needs more registers than a multiprocessor has"},
	{number: "702", names: "cudaErrorLaunchTimeout|CUDA_ERROR_LAUNCH_TIMEOUT|the launch timed out",
		meaning: "a kernel ran for longer than the display's watchdog allows"},
	{number: "710", names: "cudaErrorAssert|CUDA_ERROR_ASSERT|device-side assert triggered",
		meaning: "an assertion failed in an earlier kernel, often on an index that is out of range"},
	{number: "715", names: "cudaErrorIllegalInstruction|CUDA_ERROR_ILLEGAL_INSTRUCTION|an illegal instruction was",
		meaning: "an earlier kernel met an instruction that it may not execute there"},
	{number: "716", names: "cudaErrorMisalignedAddress|CUDA_ERROR_MISALIGNED_ADDRESS|: misaligned address",
		meaning: "an earlier kernel used an address that is no multiple of the size that it accessed"},
	{number: "717", names: "cudaErrorInvalidAddressSpace|CUDA_ERROR_INVALID_ADDRESS_SPACE|global/shared address space",
		meaning: "an earlier kernel used an address in the wrong memory space, as a wild pointer can"},
	{number: "719", names: "cudaErrorLaunchFailure|CUDA_ERROR_LAUNCH_FAILED|unspecified launch failure",
		meaning: "an earlier kernel met an exception, such as a bad pointer or a trap"},
	{number: "900", names: "cudaErrorStreamCaptureUnsupported|not permitted when stream is capturing",
		meaning: "this call may not be made while a stream is being captured into a graph"},
	{number: "901", names: "cudaErrorStreamCaptureInvalidated|previous error during capture",
		meaning: "an earlier call made the stream capture invalid"},
}

// OpenCL's names are given without CL_, since PyOpenCL prints them so.
var openCL = []code{
	{number: "-4", names: "MEM_OBJECT_ALLOCATION_FAILURE", meaning: "the device has no room for a buffer or an image"},
	{number: "-5", names: "OUT_OF_RESOURCES",
		meaning: "the device ran out of a resource; some drivers also say this after a kernel used a bad address"},
	{number: "-6", names: "OUT_OF_HOST_MEMORY", meaning: "the driver could not allocate memory on the host"},
	{number: "-11", names: "BUILD_PROGRAM_FAILURE", meaning: "a kernel did not compile; the build log says why"},
	{number: "-36", names: "INVALID_COMMAND_QUEUE",
		meaning: "the queue is not valid; some drivers also say this after a kernel has crashed"},
	{number: "-38", names: "INVALID_MEM_OBJECT", meaning: "a buffer was released already, or was never made"},
	{number: "-46", names: "INVALID_KERNEL_NAME", meaning: "the program has no kernel of that name"},
	{number: "-51", names: "INVALID_ARG_SIZE",
		meaning: "an argument's size is not that of the kernel's parameter, as with a float for a double"},
	{number: "-52", names: "INVALID_KERNEL_ARGS", meaning: "not all of the kernel's arguments were set"},
	{number: "-54", names: "INVALID_WORK_GROUP_SIZE",
		meaning: "the local size is too large for the kernel, or does not divide the global size"},
	{number: "-61", names: "INVALID_BUFFER_SIZE", meaning: "a buffer is empty, or larger than the device allows"},
	{number: "-1001", names: "PLATFORM_NOT_FOUND_KHR", meaning: "the loader found no OpenCL driver"},
}

// A bare number is taken for a code only where the line says that it is one, and of which API.
var (
	cudaNumber   = regexp.MustCompile(`(?i:\bcuda ?error(?:_t)?(?: code)?)[ :=(]+(\d+)\b`)
	openCLNumber = regexp.MustCompile(`\b(?:cl[A-Z]\w+|OpenCL)\b.*[ :=(](-\d+)\)?\s*$`)
)

// Explain says in a phrase what the error in a line means. It is empty for a line with none that we know.
func Explain(line string) string {
	if meaning := find(cuda, line, cudaNumber); meaning != "" {
		return meaning
	}
	return find(openCL, line, openCLNumber)
}

func find(codes []code, line string, number *regexp.Regexp) string {
	printed := number.FindStringSubmatch(line)
	for _, c := range codes {
		for name := range strings.SplitSeq(c.names, "|") {
			if strings.Contains(line, name) || printed != nil && printed[1] == c.number {
				return c.meaning
			}
		}
	}
	return ""
}
