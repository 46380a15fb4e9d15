package web

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

// typeAtCursor types once a file's editor has the focus, and clicks nothing first.
func typeAtCursor(b *browsertest.Browser, keys string) {
	b.WaitUntil(`document.activeElement.matches(".code")`)
	browsertest.Run(b, chromedp.KeyEvent(keys))
}

func TestTheEditorOpensAtTheFault(t *testing.T) {
	testbed.Need(t, "python3")
	s, b := withOwnCode(t)
	for _, test := range []struct{ manifest, file, code, says, mend string }{
		{
			manifest: "build = 'cc main.c'\nrun = './a.out'\nsymptom.exit = 3", file: "main.c",
			code: strings.Repeat("// é😀\n", 90) + "int main(void) {\n  status = 3;\n  return status;\n}\n",
			says: "Line 92: error:", mend: "int ",
		},
		{
			manifest: "run = 'python3 main.py'\nsymptom.exit = 3", file: "main.py", code: "import sys\nexit(3))\n",
			says: "Line 2: SyntaxError: unmatched", mend: "(sys.",
		},
	} {
		first := openFinished(s, b, test.manifest, "a.txt", strings.Repeat("a\n", 60), test.file, test.code)
		b.Open(s.URL + "/new?from=" + first.ID + "&run=" + first.Runs[0].ID)
		b.WaitText("#fault", test.says)
		typeAtCursor(b, test.mend)
		b.WaitUntil(`[document.querySelector("#fault"), ` + codeOf(1) + `.querySelector(".marked")]
			.every((e) => e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().bottom <= innerHeight)`)
		examine(t, b, test.file)
		b.Click("#run")
		wantReproduced(t, s, b, first)
	}
}

func TestAControlIsAddedWithTheCursorInItsCommand(t *testing.T) {
	s, b := withOwnCode(t)
	first := openFinished(s, b, "title = 'É😀'\nrun = 'echo bad' # the bug\nsymptom.output = 'bad$'")
	b.Open(s.URL + "/new?from=" + first.ID + "&add=control")
	typeAtCursor(b, "ge")
	press(b, "#add-control")
	typeAtCursor(b, "ly")
	press(b, "#add-workaround")
	typeAtCursor(b, "e")
	examine(t, b, "added")
	b.Click("#run")
	const want = `title = 'É😀'
run = 'echo bad' # the bug
symptom.output = 'bad$'

[[case]]
name = 'control'
role = 'control'
run = 'echo badge'

[[case]]
name = 'control-2'
role = 'control'
run = 'echo badly'

[[case]]
name = 'workaround'
role = 'workaround'
run = 'echo bade'
`
	if got := wantReproduced(t, s, b, first); got != want {
		t.Error(got)
	}
}

func TestAnAddedCaseCopiesTheBugOrSaysWhyItCannot(t *testing.T) {
	s := newSite(t)
	add := func(manifest string) testbed.Reply {
		return postDraft(s.API, "name", repro.ManifestName, "text", manifest, "action", "add-case:control")
	}
	add("[[case]]\nname = 'a'\nbuild = 'cc -O3'\nenv.X = 1").
		Want(http.StatusOK, "role = &#39;control&#39;\nbuild = &#39;cc -O3&#39;\nenv = {X = 1}", "on line 9")
	add("rnu = 'x'").Want(http.StatusBadRequest, "line 1: rnu: unknown key")
	report := s.Submit(oneLine)
	open := func(query string) testbed.Reply { return s.Do(http.MethodGet, "/new?from="+report.ID+query, nil) }
	open("&add=bug").Want(http.StatusBadRequest, "only a control or a workaround")
	open("&run=" + report.Runs[0].ID).Want(http.StatusOK)
	open("&run=" + s.Submit("run = 'true'").Runs[0].ID).Want(http.StatusNotFound)
}
