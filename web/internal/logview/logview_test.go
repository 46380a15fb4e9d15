package logview

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func printed(t *testing.T, output string) *repro.Record {
	script := reprotest.Script{Repro: reprotest.Load(t, `run = "./main"`),
		Attempts: map[string][]reprotest.Attempt{"default": reprotest.Prints(output)}}
	return script.Record(t)
}

func numbered(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

func numbers(rows []Row) (all []int) {
	for _, row := range rows {
		all = append(all, row.Number)
	}
	return all
}

func TestLinesShowAsATerminalLeftThem(t *testing.T) {
	for line, want := range map[string][]Segment{
		"plain\ttext":                            {{"plain\ttext", ""}},
		"\x1b[1;31merror\x1b[0m: x":              {{"error", "c1 b"}, {": x", ""}},
		"\x1b[38;5;31mindexed\x1b[38;2;1;31;1m!": {{"indexed", ""}, {"!", ""}},
		"\x1b]8;;http://a\x07link\x1b]8;;\x07":   {{"link", ""}},
		" 10%\r 50%\r100%":                       {{"100%", ""}},
		"done\r\x1b[K\r":                         {{"done", ""}},
		"windows\r":                              {{"windows", ""}},
		"a\x00\xffb":                             {{"a", ""}, {`\x00\xff`, "esc"}, {"b", ""}},
		"safe\u202eexe":                          {{"safe", ""}, {`\xe2\x80\xae`, "esc"}, {"exe", ""}},
	} {
		if got, cut := Style(Final([]byte(line)), MaxLineBytes); !reflect.DeepEqual(got, want) || cut != 0 {
			t.Errorf("%q shows as %q, less %d bytes; want %q", line, got, cut, want)
		}
	}
}

func TestALongLineIsCutBetweenCharacters(t *testing.T) {
	if got, cut := Style([]byte("aéé"), 4); !reflect.DeepEqual(got, []Segment{{"aé", ""}}) || cut != 2 {
		t.Errorf("got %q, less %d bytes", got, cut)
	}
}

func FuzzStyleLeavesOnlyVisibleText(f *testing.F) {
	f.Add([]byte("\x1b[1;38;5m\xff\r\x1b]0;title"), uint8(9))
	f.Fuzz(func(t *testing.T, line []byte, limit uint8) {
		segments, _ := Style(Final(line), int(limit))
		for _, s := range segments {
			if !utf8.ValidString(s.Text) ||
				strings.ContainsFunc(s.Text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
				t.Errorf("%q gave %q", line, s.Text)
			}
		}
	})
}

func TestAnExcerptKeepsBothEndsAndWhatMatters(t *testing.T) {
	rows := Excerpt(printed(t, numbered(100)).Step(1), 2, []int{50})
	if want := []int{1, 2, 47, 48, 49, 50, 51, 52, 53, 99, 100}; !slices.Equal(numbers(rows), want) {
		t.Fatalf("got lines %v, want %v", numbers(rows), want)
	}
	if gap := rows[2]; gap.Hidden != 44 || gap.HiddenFrom != 3 {
		t.Errorf("the first gap hides %d lines from %d", gap.Hidden, gap.HiddenFrom)
	}
	if gap := rows[9]; gap.Hidden != 45 || gap.HiddenFrom != 54 {
		t.Errorf("the second gap hides %d lines from %d", gap.Hidden, gap.HiddenFrom)
	}
}

func TestAnExcerptAccountsForEveryLineOnce(t *testing.T) {
	for count := 1; count < 30; count++ {
		next := 1
		for _, row := range Excerpt(printed(t, numbered(count)).Step(1), 4, []int{12}) {
			next += row.Hidden
			if row.Number != next {
				t.Fatalf("of %d lines, %d stands in place of %d", count, row.Number, next)
			}
			next++
		}
		if next != count+1 {
			t.Errorf("of %d lines, the excerpt ends at %d", count, next-1)
		}
	}
}

func TestPagesHaveFixedBounds(t *testing.T) {
	step := printed(t, numbered(1200)).Step(1)
	for line, want := range map[int][5]int{0: {1, 1, 500, 0, 501}, 500: {1, 1, 500, 0, 501},
		501: {2, 501, 500, 1, 1001}, 9999: {3, 1001, 200, 501, 0}} {
		page := PageAt(step, line)
		got := [5]int{page.Index, page.Rows[0].Number, len(page.Rows), page.Previous, page.Next}
		if got != want || page.Count != 3 || page.Last != 1001 {
			t.Errorf("line %d: got %v of %d pages, want %v", line, got, page.Count, want)
		}
	}
}

func TestSearchIgnoresCaseAndColour(t *testing.T) {
	found := Search(printed(t, "fine\nan \x1b[31mERR\x1b[0mor (14)\n"), "error (", Place{})
	if found.Total != 1 ||
		fmt.Sprintf("%s|%s|%s", found.Hits[0].Before, found.Hits[0].Match, found.Hits[0].After) != "an |ERRor (|14)" {
		t.Errorf("got %+v", found)
	}
}

func TestSearchGoesOnWhereItStopped(t *testing.T) {
	record := printed(t, numbered(MaxHits+50))
	second := Search(record, "line", Search(record, "line", Place{}).Next)
	if second.Earlier != MaxHits || len(second.Hits) != 50 || second.Next != (Place{}) {
		t.Errorf("the second page has %d hits after %d, then %v", len(second.Hits), second.Earlier, second.Next)
	}
}

func TestATailJoinsLinesThatArriveInPieces(t *testing.T) {
	tail := NewTail(&repro.Step{})
	tail.Add(0, repro.Output{Line: 1, Text: []byte("loading")})
	tail.Add(0, repro.Output{Line: 2, Stderr: true, Text: []byte("warning\n")})
	tail.Take()
	tail.Add(0, repro.Output{Line: 1, Text: []byte(" done\n")})
	if rows := tail.Take(); len(rows) != 1 || rows[0].Number != 1 || string(rows[0].Text) != "loading done" {
		t.Errorf("got %+v", rows)
	}
	if rows := tail.Take(); rows != nil {
		t.Errorf("got %+v a second time", rows)
	}
}

func TestATailKeepsOnlyTheEndOfAFlood(t *testing.T) {
	tail := NewTail(&repro.Step{})
	tail.Add(0, repro.Output{Line: 1, Text: []byte(numbered(5000))})
	rows := tail.Take()
	if len(rows) != TailLines || rows[0].Hidden != 5000-TailLines || rows[0].HiddenFrom != 1 ||
		rows[TailLines-1].Number != 5000 {
		t.Errorf("got %d rows, from %+v", len(rows), rows[0])
	}
}
