package e2e

import (
	"cmp"
	"flag"
	"html"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

var codeData = flag.String("code.data", "", "where TestGeneratedCodeOnAGPU leaves its runs, for serve --data")

var linkToDiff = regexp.MustCompile(`href="([^"]*against_suspect=nvcc\+--fmad[^"]*)">What it changed`)

func TestGeneratedCodeOnAGPU(t *testing.T) {
	flags := gpuAgentFlags(t, "--share-gpu")
	server := testbed.StartServerIn(t, cmp.Or(*codeData, t.TempDir()), "--local-agent=false")
	server.StartAgent("gpu", flags...)
	files := check(repro.DefaultLimits().ReadFolder(os.DirFS(testbed.Path(t, "e2e/testdata/fused"))))
	first := awaitOnGPU(t, server, server.SubmitFiles(files).Runs[0].ID)
	t.Logf("/r/%s %q\n%+v", first.Report, first.Notes, first.Code)
	if first.Verdict != repro.Reproduced || len(first.Code) != 1 {
		t.Fatalf("the run is %s: %s\n%s", first.Verdict, first.Reason, server.Log(first.ID))
	}
	kernel := first.Code[0].Kernels[0]
	arch := "sm_" + strings.Replace(first.Machine.Capability, ".", "", 1)
	if kernel.Arch != arch || kernel.Registers == 0 || kernel.Spills.String() != "none" || kernel.Remark != "" {
		t.Errorf("the kernel is %s. %s", kernel.Describe(), kernel.Remark)
	}

	diagnosis := awaitOnGPU(t, server, server.Diagnose(first.ID))
	t.Logf("%s %q\n%+v", diagnosis.Conclusion, diagnosis.Notes, diagnosis.Code)
	link := linkToDiff.FindStringSubmatch(server.Get("/r/" + first.Report + "/runs/" + diagnosis.ID).Body)
	if link == nil {
		t.Fatalf("the diagnosis links to no diff:\n%s", server.Log(diagnosis.ID))
	}
	address := check(url.Parse(html.UnescapeString(link[1])))
	diff := server.Get("/api/v1/runs/" + diagnosis.ID + "/code.txt?" + address.RawQuery).Want(http.StatusOK).Body
	t.Logf("%s\n%s", address, diff)
	for _, change := range []string{`-\s+FFMA `, `\+\s+FMUL `, `\+\s+FADD `} {
		if !regexp.MustCompile(`(?m)^` + change).MatchString(diff) {
			t.Errorf("the diff has no line like %s", change)
		}
	}
	page := server.Get(address.String()).Want(http.StatusOK, "SASS differs", "// here").Body
	if !regexp.MustCompile(`>6</a>\s*<b>A</b>\s*<code>\s*FFMA `).MatchString(page) {
		t.Errorf("the page does not tie FFMA to line 6:\n%s", page)
	}
}
