package store

import (
	"encoding/json"
	"fmt"
	"testing"

	"gpurepro/repro"
)

func TestRelease1sReportsAreFoundByTheErrorLinesInTheirLogs(t *testing.T) {
	// This is another run of the first report, whose case "crash" was decided by a signal in step 5.
	prepare := `CREATE TEMP TABLE another AS SELECT * FROM runs WHERE number = 1;
		UPDATE another SET number = 4, id = 'another', ended = NULL;
		INSERT INTO runs SELECT * FROM another;`
	for i, e := range []repro.Event{
		{Output: &repro.Output{Stderr: true, Line: 1, Text: []byte("\x1b[31mheap is corrupt\x1b[0m\n\n")}},
		{Output: &repro.Output{Line: 3, Text: []byte("mere chatter\ngiving up\n")}},
		{End: &repro.End{Signal: "SIGSEGV", LastLine: &repro.Match{Line: 4, Text: "giving up"}}},
	} {
		e.Seq, e.Step = int64(i+1), 5
		prepare += fmt.Sprintf(`INSERT INTO events (run, seq, kind, size, body) VALUES (4, %d, '%s', 0, x'%x');`,
			e.Seq, e.Kind(), pack(must(json.Marshal(e))))
	}
	s := openRelease1(t, prepare+`UPDATE runs SET ended = started WHERE number = 4`)

	for text, want := range map[string]int{"heap is corrupt": 1, "giving up": 1, "sum=40": 1, "mere chatter": 0} {
		if found := must(s.Search(t.Context(), text, Filter{}, 0, 9)); len(found) != want {
			t.Errorf("%q finds %d reports", text, len(found))
		}
	}
	if left := s.ask(t, `SELECT count(*) FROM unindexed_runs`); left != "0" {
		t.Errorf("the next start would read %s runs again", left)
	}
}
