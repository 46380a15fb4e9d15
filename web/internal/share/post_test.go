package share

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

// A rendering is what a site makes of a post.
type rendering struct {
	shape      []string // the kinds of node, other than text and code spans
	blocks     []string
	escapeText string // outside code
	links      int
}

func parse(post string) (r rendering) {
	source := []byte(post)
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			r.escapeText += string(node.Value(source))
			return ast.WalkContinue, nil
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			r.blocks = append(r.blocks, string(node.Lines().Value(source)))
			return ast.WalkContinue, nil
		case *ast.Link, *ast.AutoLink:
			r.links++
		}
		r.shape = append(r.shape, node.Kind().String())
		return ast.WalkContinue, nil
	})
	return r
}

func TestAPostStandsAlone(t *testing.T) {
	s := split(t)
	for _, site := range Sites {
		post := Post(s, site)
		for _, want := range []string{
			"**Reproduced.** The bug shows in multiply-then-fork, but not in fork-first.", "driver 580.178.04", address,
			"| `fork-and-exec` | workaround | works |", "child: cublasXtDgemm failed with error=14",
			"export iterations=1 size=1024",
			s.Record.Repro.Cases[0].Build, "./nvblas no-fork $size $iterations", string(s.Record.Repro.Files["main.c"]),
		} {
			if !strings.Contains(post, want) {
				t.Errorf("%s: no %q in:\n%s", site.Name(), want, post)
			}
		}
		if folded := strings.Contains(post, "<details>"); folded != (site == GitHub) {
			t.Errorf("%s: folded is %t", site.Name(), folded)
		}
	}
	post := Post(waiting(t), GitHub)
	if !strings.Contains(post, "**Awaiting approval.**") || !strings.Contains(post, "not run") {
		t.Errorf("a waiting run's post:\n%s", post)
	}
}

func TestUsersTextCannotChangeAPost(t *testing.T) {
	with := func(typed string) Subject {
		line := strings.ReplaceAll(typed, "\n", " ")
		manifest := fmt.Sprintf("title = %q\nsource = %q\nrun = %q\nsymptom.output = 'bad'",
			"A "+typed, "https://forum.example/?q="+line, "echo "+typed)
		s := subject(t, reprotest.Script{
			Repro: reprotest.Load(t, manifest, "a"+strings.NewReplacer("/", "", `\`, "").Replace(line),
				"first\n"+typed+"\nlast\n"),
			Attempts: map[string][]reprotest.Attempt{"default": reprotest.Prints("bad " + line)},
		})
		s.Result.Machine.GPU = typed
		return s
	}
	for _, site := range Sites {
		plain := parse(Post(with("plain"), site))
		for _, typed := range []string{
			"`", "```", "x\n````\n# heading", "` a `` b", strings.Repeat("`", 90),
			"**bold** _it_ ~~x~~ __global__", "<b>x</b> </details> <!--",
			"[a](https://x.example) ![i](x.png) www.x.example https://x.example",
			"@someone #12 :smile: &amp;", "a | b \\", "\n\n- item\n\n---", "[quote] $x$",
		} {
			got := parse(Post(with(typed), site))
			if !slices.Equal(got.shape, plain.shape) || got.links != 2 {
				t.Errorf("%s: %q made\n%v\nof\n%v", site.Name(), typed, got.shape, plain.shape)
			}
			if len(got.blocks) != 3 || got.blocks[2] != "first\n"+typed+"\nlast\n" {
				t.Errorf("%s: %q made the blocks %q", site.Name(), typed, got.blocks)
			}
			if strings.ContainsAny(got.escapeText, "@#<[`*$&\\") {
				t.Errorf("%s: %q is outside code in %q", site.Name(), typed, got.escapeText)
			}
		}
	}
}

func TestAPostFitsItsSiteAndNamesWhatItLeftOut(t *testing.T) {
	files := []string{"a.csv", strings.Repeat("1,2\n", 5000), "input.bin", "\x00\x01",
		"main.cu", strings.Repeat("int x;\n", 3000)}
	s := subject(t, reprotest.Script{Repro: reprotest.Load(t, "run = 'x'", files...)})
	post := Post(s, StackOverflow)
	if !strings.Contains(post, files[5]) || !strings.HasSuffix(post, "full report: `a.csv`, `input.bin`.\n") {
		t.Errorf("the post ends %q", post[len(post)-200:])
	}
	for i := range 120 {
		files = append(files, fmt.Sprint(strings.Repeat("语", 80), i, ".c"), strings.Repeat("x\n", 400))
	}
	long := subject(t, reprotest.Script{Repro: reprotest.Load(t, "run = '"+strings.Repeat("x", 32000)+"'", files...)})
	for site, limit := range map[Site]int{Discourse: 32000, GitHub: 65536, StackOverflow: 30000} {
		for _, s := range []Subject{long, crowded(t)} {
			if size := len(Post(s, site)); size > limit {
				t.Errorf("%s: %d bytes", site.Name(), size)
			}
		}
	}
}

func TestASymptomsBoundIsGivenAsItsValue(t *testing.T) {
	r := reprotest.Load(t, "run = 'x'\nparams.most = { default = 5, min = 1, max = 9 }\n"+
		"symptom.metrics = [{ pattern = '(.+)', above = '$most' }]")
	if post := Post(subject(t, reprotest.Script{Repro: r}), GitHub); !strings.Contains(post, "is above 5\n") {
		t.Errorf("got:\n%s", post)
	}
}

func TestADiagnosisIsSharedWithItsConclusion(t *testing.T) {
	s := split(t)
	s.Result.Conclusion = "No suspect made the symptom vanish."
	for _, text := range []string{Post(s, Discourse), Description(s), s.readme()} {
		if !strings.Contains(text, s.Result.Conclusion) {
			t.Errorf("no conclusion in %.400s", text)
		}
	}
}

func TestARunThatBrokeOffJudgesNoCase(t *testing.T) {
	s := split(t)
	s.Result.State, s.Result.Verdict, s.Result.Reason = repro.Lost, "", "Its agent vanished."
	post := Post(s, GitHub)
	if !strings.Contains(post, "| `fork-first` | bug | not judged |") || strings.Contains(post, "Deciding lines") {
		t.Errorf("got:\n%.1000s", post)
	}
}

func TestAPostPointsToTheGeneratedCodeWithinItsTwoLinks(t *testing.T) {
	s := split(t)
	s.Result.Code = []repro.GeneratedCode{{Case: "bug"}, {Case: "bug", Suspect: "nvcc -G"}}
	for thread, where := range map[string]string{
		"": "<" + address + "/code?against_case=bug&against_suspect=nvcc+-G&case=bug>",

		"https://forum.example/t/1": "the full report",
	} {
		s.Record.Repro.Source = thread
		want := "see " + where + " for what `nvcc -G` changed in the SASS."
		if post := Post(s, Discourse); !strings.Contains(post, want) {
			t.Errorf("no %q in:\n%s", want, post)
		}
	}
}
