package views

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

func TestAFrameLeadsToItsMarkedLine(t *testing.T) {
	script := reprotest.GPUHang(t)
	script.Repro.Cases[0].Artifacts = []string{"**"}
	script.Attempts["default"][0].End.Artifacts = []repro.Artifact{{Name: "dump/spin.ptx", Size: 2048}}
	page := pageOf(script.Record(t))
	wantLinksToLand(t, rendered(t, Report(page)))

	b := browsertest.New(t)
	b.Open(serveStill(t, page))
	wantText(t, b.Text("#summary"), "It hangs in spin at main.cu:2.", "3 frames in libcuda.so.1", "12 host threads")
	wantText(t, b.Text("main"), "Hangs here", "The host was here", "dump/spin.ptx")
	b.Screenshot(filepath.Join(t.ArtifactDir(), "light.png"))
	b.Click("#where .own a")
	b.WaitText(".line:target", "while (!*flag)")
	browsertest.Eval[bool](b, unfoldAll)
	b.CheckAccessibility()
	b.CheckNarrow()
	b.Dark(true)
	b.Resize(380, 1500)
	browsertest.Eval[bool](b, `void scrollTo(0, 0) ?? true`)
	b.Screenshot(filepath.Join(t.ArtifactDir(), "narrow.png"))
}

func TestTheLargestStacksStayTextOnASmallPage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		letters := []byte("<script>\x00\x1b\u202e")
		for len(letters) < repro.MaxStackBytes {
			letters = append(letters, byte('!'+random.IntN(94)))
		}
		return string(letters)
	}
	manifest, attempts := "run = 'x'\nsymptom.hang = true\n", map[string][]reprotest.Attempt{}
	for _, name := range strings.Split("abcdefghijklmnop", "") {
		manifest += "[[case]]\nname = '" + name + "'\n"
		end := repro.End{Hung: true}
		for i := range repro.MaxStacks {
			kind := []repro.StackKind{repro.HostStack, repro.DeviceStack, repro.PythonStack}[i%3]
			s := repro.Stack{Kind: kind, Process: text(), Kernel: text(), Block: text(), Thread: text()}
			for range []int{repro.MaxFrames, 8}[i%2] {
				s.Frames = append(s.Frames, repro.Frame{Function: text(), File: text(), Line: 1, Library: text()})
			}
			s.Frames[len(s.Frames)-1] = repro.Frame{Function: text(), File: "main.c", Line: 999}
			end.Stacks = append(end.Stacks, s)
		}
		attempts[name] = []reprotest.Attempt{{End: end}}
	}
	script := reprotest.Script{Repro: reprotest.Load(t, manifest, "main.c", "int main;\n"), Attempts: attempts}
	page := rendered(t, Report(pageOf(script.Record(t))))

	t.Logf("the page has %d bytes", len(page))
	if len(page) > 100_000 || strings.Contains(page, "<script>") || strings.ContainsAny(page, "\x00\x1b\u202e") {
		t.Error("the page is too large, or has a machine's text as it came")
	}
	wantText(t, page, "This page leaves out")
	wantLinksToLand(t, page)
}

func TestAnInspectedStepIsInTheLogAndIsNoAttempt(t *testing.T) {
	record := reprotest.Stacked(t, repro.End{Signal: "SIGSEGV"}).Record(t)
	inspected := repro.Begin{Purpose: repro.Purpose{Case: "default", Inspected: true}, Command: "./main"}
	record.Steps = append(record.Steps, &repro.Step{Begin: inspected, Number: 2, End: &repro.End{
		Signal: "SIGSEGV", Stacks: []repro.Stack{reprotest.InDriver("SIGSEGV")},
	}})
	page := rendered(t, Report(pageOf(record)))
	wantText(t, page, "default · for its stacks", "counts as no attempt", "SIGSEGV here",
		"called from finish at main.cu:5")
	if !strings.Contains(page, `id="s2"`) || strings.Contains(page, "attempt 2") {
		t.Errorf("got:\n%s", page)
	}
}
