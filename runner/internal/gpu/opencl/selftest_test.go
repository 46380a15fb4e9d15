package opencl

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"gpurepro/internal/testbed"
)

func TestASelfTestWhoseKernelDoesNotBuildQuotesTheCompiler(t *testing.T) {
	pocl := testbed.NeedPoCL(t)
	selfTest, folder := API.SelfTests[0], t.TempDir()
	for name, content := range selfTest.Files {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	lastLine := regexp.MustCompile(`building a kernel on .+ gave error: .*expected identifier.*\n$`)
	scripts := map[string]string{"cc": selfTest.Build + " && " + selfTest.Run, "python3": selfTest.Fallback}
	for tool, script := range scripts {
		t.Run(tool, func(t *testing.T) {
			testbed.Need(t, tool)
			command := exec.Command("sh", "-c", script)
			command.Dir = folder
			command.Env = append(os.Environ(), "OCL_ICD_VENDORS="+pocl, "POCL_CACHE_DIR="+t.TempDir(),
				"POCL_EXTRA_BUILD_FLAGS=-Dsquares=7")
			if output, err := command.CombinedOutput(); err == nil || !lastLine.Match(output) {
				t.Errorf("it ended with %v, and printed:\n%s", err, output)
			}
		})
	}
}
