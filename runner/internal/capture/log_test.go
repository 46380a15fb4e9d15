package capture

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/match"
	"gpurepro/repro"
)

var secrets = Redactor{{Text: "/home/ann", Replacement: "~"}, {Text: "ann", Replacement: "[user]"}}

func matcherFor(symptom repro.Symptom) *match.Matcher {
	return match.Compile(&repro.Repro{Cases: []repro.Case{{Symptoms: []repro.Symptom{symptom}}}}).For(repro.Begin{})
}

func stoppedClock() time.Duration { return 0 }

// capture writes text in random pieces, at times letting the timer fire between them.
func capture(random *rand.Rand, budget repro.Size, pattern, text string) (stored string, end repro.End) {
	store := func(_ time.Duration, o repro.Output) { stored += string(o.Text) }
	log := New(budget, secrets, matcherFor(repro.Symptom{Output: pattern}), stoppedClock, store)
	for len(text) > 0 {
		n := 1 + random.IntN(min(len(text), 12))
		io.WriteString(log.Stdout(), text[:n])
		for range random.IntN(3) {
			log.tick()
		}
		text = text[n:]
	}
	log.Close(&end)
	return stored, end
}

func TestSecretsAreRemovedHoweverOutputIsCut(t *testing.T) {
	const text = "-I/home/ann/x ann\nGPU-0123abcd-0123-4567-89ab-0123456789ab\nin /home/ann"
	const want = "-I~/x [user]\nGPU-" + blankUUID + "\nin ~"
	for seed := range uint64(300) {
		stored, end := capture(rand.New(rand.NewPCG(seed, 0)), 1<<20, "^-I/home/ann/x", text)
		quoted := end.Matches["^-I/home/ann/x"].Text
		if stored != want || end.Lines != 3 || quoted != "-I~/x [user]" || end.LastLine.Text != "in ~" {
			t.Fatalf("seed %d: stored %q, and ended with %+v", seed, stored, end)
		}
	}
}

func TestAQuoteHoldsNoPartOfASecret(t *testing.T) {
	const uuid = "GPU-0123abcd-0123-4567-89ab-0123456789ab"
	for _, c := range []struct{ pattern, text string }{
		{pattern: "^-", text: strings.Repeat("-", 480) + uuid},
		{pattern: "found", text: strings.Repeat("-", 600) + uuid + strings.Repeat("-", 20) + "found"},
		{pattern: "GPU-(.*)", text: uuid},
		{pattern: `/home/(\w+)`, text: "/home/ann"},
	} {
		_, end := capture(rand.New(rand.NewPCG(0, 0)), 1<<20, c.pattern, c.text)
		quoted := fmt.Sprint(end.Matches[c.pattern], end.LastLine)
		if len(end.Matches) != 1 || strings.Contains(quoted, "-0123") || strings.Contains(quoted, "ann") {
			t.Errorf("/%s/ quotes %s", c.pattern, quoted)
		}
	}
}

func TestAWordThatHoldsASecretIsLeftAlone(t *testing.T) {
	if text := "cannot announce /home/anna"; secrets.String(text) != text {
		t.Errorf("got %q", secrets.String(text))
	}
}

func TestEveryByteIsStoredOrCounted(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		var text string
		for range random.IntN(60) {
			text += strings.Repeat("x", random.IntN(100)) + "\n"
		}
		budget := random.IntN(3000)
		stored, end := capture(random, repro.Size(budget), "x", text)
		kept := len(strings.Replace(stored, gapMark, "", 1))
		if len(stored) > budget || kept+int(end.DroppedBytes) != len(text) || end.Lines != strings.Count(text, "\n") {
			t.Fatalf("seed %d: of %d bytes, %d were stored in a budget of %d, with %+v",
				seed, len(text), len(stored), budget, end)
		}
	}
}

func TestAColouredSecretIsRemoved(t *testing.T) {
	if got := secrets.String("as\x1b[1;32mann\x1b[0m"); got != "as\x1b[1;32m[user]\x1b[0m" {
		t.Errorf("got %q", got)
	}
}

func TestALineLeftUnfinishedIsNotTheLast(t *testing.T) {
	const figure = `ms=(\d+)`
	matcher := matcherFor(repro.Symptom{Metrics: []repro.Metric{{Pattern: figure}}})
	log := New(1<<20, nil, matcher, stoppedClock, func(time.Duration, repro.Output) {})
	io.WriteString(log.Stdout(), "ms=1, so far")
	log.tick()
	log.tick()
	io.WriteString(log.Stderr(), "ms=2\n")
	var end repro.End
	log.Close(&end)
	if end.Matches[figure].Group != "2" || end.LastLine.Line != 2 {
		t.Errorf("got %+v and %+v", end.Matches, end.LastLine)
	}
}
