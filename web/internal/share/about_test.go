package share

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
)

func describedAs(t *testing.T, about string) Subject {
	s := subject(t, reprotest.Script{Repro: reprotest.Load(t, "run = './x'\ntimeout = '7s'\nsymptom.hang = true")})
	s.Record.Repro.About = about
	return s
}

func TestAPostHasTheDescriptionAndTheTimeout(t *testing.T) {
	const about = "## Cause\nIt **hangs** in `wait(a, b)`, see\n[the notes](https://x.example/a). Ask @nobody\n\n" +
		"1. Fill a vector<float>\n2. Wait\n\n```c\nint *p;\n```\n\n| a | b |\n|---|---|"
	const want = "> Cause\n>\n> It hangs in `wait(a, b)`, see the notes (`https://x.example/a`). Ask `@nobody`\n>\n" +
		"> - Fill a `vector<float>`\n>\n> - Wait\n>\n> ```text\n> int *p;\n> ```\n>\n" +
		"> ```text\n> | a | b |\n> |---|---|\n> ```\n\n| Case"
	for _, site := range Sites {
		for _, saved := range []string{about, strings.ReplaceAll(about, "\n", "\r\n")} {
			if post := Post(describedAs(t, saved), site); !strings.Contains(post, want) ||
				!strings.Contains(post, "# Timeout: 7s for each attempt") {
				t.Errorf("%s:\n%s", site.Name(), post)
			}
		}
	}
}

func TestAPostKeepsTheLineThatClosesABlockOfHTML(t *testing.T) {
	const want = "> ```text\n> <pre>\n> first\n> last</pre>\n> ```\n>\n> After"
	if got := describedAs(t, "<pre>\nfirst\nlast</pre>\n\nAfter").postedAbout(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestADescriptionStaysInItsQuote(t *testing.T) {
	plain := parse(Post(describedAs(t, ""), GitHub))
	for _, typed := range []string{
		"```\nnever closed", "````\n```\n@all\n````", "a `` b ` c", "`a``b`,`c`", "\x01@all\x01 `\x01`",
		"<details>\n\n</details> <!-- open", "# One\nTwo\n===\n\n---", "[quote]\n[/quote] $x$ :smile: #12 &#64;all",
		"www.x.example <https://x.example> <a@x.example> ![@i](x.png) [a][b]\n\n[b]: https://x.example",
		"\\@all \\`@all\\` &commat;all", "a\r@all", "- ```\n  @all\n- > @all", "```\n" + strings.Repeat("`", 40) + "x\n@all",
		"- a\n\n~~~\n" + strings.Repeat("`", 40) + "\n@all\n~~~",
	} {
		got := parse(Post(describedAs(t, typed), GitHub))
		table := func(r rendering) []string { return r.shape[max(slices.Index(r.shape, "Table"), 0):] }
		count := func(r rendering) int { return strings.Count(fmt.Sprint(r.shape), "Heading") }
		if !slices.Equal(table(got), table(plain)) || got.links != plain.links || count(got) != count(plain) ||
			strings.Contains(fmt.Sprint(got.shape), "HTML") || strings.ContainsAny(got.escapeText, "@#<[`*$&\\") {
			t.Errorf("%q made %v, with this outside code: %q", typed, got.shape, got.escapeText)
		}
	}
}

func TestALongDescriptionIsCutAndLeavesRoomForTheCommands(t *testing.T) {
	for _, piece := range []string{"word ", "@ ", "语", "a\n\n", "```\n\n\n", "[", "` ``"} {
		post := Post(describedAs(t, strings.Repeat(piece, 30000)), StackOverflow)
		if len(post) > maxPostedAbout+1000 || !strings.Contains(post, "goes on in the full report") ||
			!strings.Contains(post, "./x") {
			t.Errorf("%q made %d bytes: %.300s", piece, len(post), post)
		}
	}
}
