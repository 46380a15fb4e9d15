package sourcediff

import "github.com/aymanbagabas/go-udiff/lcs"

// A pair has the indexes of one line in both versions.
type pair struct{ a, b int }

// align lists every line of both versions, in order. The library's search gives up after about a hundred edits, and
// a shrink makes far more. So lines that occur once on each side are paired first, and then the gaps between them.
func align(a, b []string) []Line {
	once := func(inA, inB int) bool { return inA == 1 && inB == 1 }
	shared := func(inA, inB int) bool { return inA > 0 && inB > 0 }
	var lines []Line
	var next pair
	advance := func(to pair) {
		for ; next.a < to.a; next.a++ {
			lines = append(lines, Line{Old: next.a + 1, Text: a[next.a]})
		}
		for ; next.b < to.b; next.b++ {
			lines = append(lines, Line{New: next.b + 1, Text: b[next.b]})
		}
		if to.a < len(a) {
			next = pair{a: to.a + 1, b: to.b + 1}
			lines = append(lines, Line{Old: next.a, New: next.b, Text: a[to.a]})
		}
	}
	for _, anchor := range append(common(a, b, once), pair{a: len(a), b: len(b)}) {
		gap := next
		for _, p := range common(a[gap.a:anchor.a], b[gap.b:anchor.b], shared) {
			advance(pair{a: gap.a + p.a, b: gap.b + p.b})
		}
		advance(anchor)
	}
	return lines
}

// common pairs equal lines in order. It looks only at those that are wanted, by how often each side has them.
func common(a, b []string, wanted func(inA, inB int) bool) []pair {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	inA, inB := count(a), count(b)
	choose := func(lines []string) (texts []string, indexes []int) {
		for i, line := range lines {
			if wanted(inA[line], inB[line]) {
				texts, indexes = append(texts, line), append(indexes, i)
			}
		}
		return texts, indexes
	}
	textsA, indexesA := choose(a)
	textsB, indexesB := choose(b)
	var pairs []pair
	i, j := 0, 0
	for _, edit := range append(lcs.DiffLines(textsA, textsB), lcs.Diff{Start: len(textsA)}) {
		for ; i < edit.Start; i, j = i+1, j+1 {
			pairs = append(pairs, pair{a: indexesA[i], b: indexesB[j]})
		}
		i, j = edit.End, edit.ReplEnd
	}
	return pairs
}

func count(lines []string) map[string]int {
	counts := map[string]int{}
	for _, line := range lines {
		counts[line]++
	}
	return counts
}
