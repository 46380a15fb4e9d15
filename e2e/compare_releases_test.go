package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// judgement keeps the fields of a result's JSON that no later release may change. Its sentences may be reworded.
func judgement(result []byte) []byte {
	var kept struct {
		State   string          `json:"state"`
		Verdict string          `json:"verdict"`
		Machine json.RawMessage `json:"machine"`
		Cases   []struct {
			Name    string `json:"name"`
			Role    string `json:"role"`
			Outcome string `json:"outcome"`
			Shown   int    `json:"shown"`
		} `json:"cases"`
	}
	check(0, json.Unmarshal(result, &kept))
	return check(json.Marshal(kept))
}

// wantEveryFieldRead fails if today's structs would drop a field of a saved result, as they would after a rename.
func wantEveryFieldRead(t *testing.T, path string) {
	t.Helper()
	old := check(os.ReadFile(path))
	today := check(json.Marshal(check(repro.ReadSaved(bytes.NewReader(old)))))
	if lost := lostField(today, old); lost != "" {
		t.Errorf("reading the saved result loses %s", lost)
	}
}

// wantSameAnswers asks the server for each path that an earlier release answered.
func wantSameAnswers(t *testing.T, server *testbed.Server, answers map[string]answered) {
	t.Helper()
	for path, old := range answers {
		reply := server.Do(http.MethodGet, path, nil).Want(old.Status, old.Text)
		if old.JSON == nil {
			continue
		}
		if lost := lostField([]byte(reply.Body), old.JSON); lost != "" {
			t.Errorf("%s has lost %s", path, lost)
		}
	}
}

// keeps reports whether today's JSON has all that the old had. Objects may have gained fields.
func keeps(today, old []byte) bool { return lostField(today, old) == "" }

// lostField describes one value of the old JSON that today's lacks or has changed. It is empty if there is none.
func lostField(today, old []byte) string {
	var todayValue, oldValue any
	if err := errors.Join(json.Unmarshal(today, &todayValue), json.Unmarshal(old, &oldValue)); err != nil {
		return "everything: " + err.Error()
	}
	return lostAt("$", todayValue, oldValue)
}

func lostAt(path string, today, old any) string {
	switch old := old.(type) {
	case map[string]any:
		if fields, ok := today.(map[string]any); ok {
			for name, value := range old {
				if lost := lostAt(path+"."+name, fields[name], value); lost != "" {
					return lost
				}
			}
			return ""
		}
	case []any:
		if items, ok := today.([]any); ok && (len(items) == len(old) || len(old) == 0) {
			for i, value := range old {
				if lost := lostAt(fmt.Sprintf("%s[%d]", path, i), items[i], value); lost != "" {
					return lost
				}
			}
			return ""
		}
	default:
		if today == old {
			return ""
		}
	}
	return fmt.Sprintf("%s, which was %.200s and is %.200s", path, fmt.Sprint(old), fmt.Sprint(today))
}
