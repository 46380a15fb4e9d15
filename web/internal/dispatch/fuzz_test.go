package dispatch

import (
	"encoding/json"
	"io"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/repro/wire"
)

// Whatever an agent sends, what is admitted has no gap, and can be judged and shown.
func FuzzAgentMessage(f *testing.F) {
	code := reprotest.Load(f, `build = 'true'
run = 'true'
repeat = 2
symptom.metrics = [{ pattern = 'x=(.*)', above = 1 }]`)
	attempts := map[string][]reprotest.Attempt{code.Cases[0].Name: reprotest.Prints("x=2", "x=0")}
	batch := wire.Batch{Run: "run"}
	for _, e := range (reprotest.Script{Repro: code, Attempts: attempts}).Events() {
		text, _ := json.Marshal(e)
		batch.Events = append(batch.Events, text)
	}
	status := wire.Status{Seats: []wire.Seat{{ID: "0", Unavailable: "is busy"}}}
	hello := wire.Hello{Version: wire.Version, Name: "box", Features: []repro.Feature{"made-up"}, Status: status}
	for _, message := range []wire.FromAgent{{Batch: &batch}, {Hello: &hello}, {Status: &status}} {
		text, _ := json.Marshal(message)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		message, err := decode(text)
		if err != nil {
			return
		}
		if checkHello(message.Hello) == nil && len(message.Hello.Status.Seats) == 0 {
			t.Error("a hello with no seat was taken")
		}
		if message.Batch == nil {
			return
		}
		in := intake{record: &repro.Record{Repro: code}, limits: repro.DefaultLimits()}
		admitted, _ := in.admit(message.Batch.Events)
		stored := &repro.Record{Repro: code}
		for i, raw := range admitted {
			var e repro.Event
			if err := json.Unmarshal(raw.JSON, &e); err != nil || e.Seq != int64(i+1) || stored.Add(e) != nil {
				t.Fatalf("event %d was admitted as %s", i+1, raw.JSON)
			}
		}
		if result := stored.Result(); result.Verdict != "" && len(result.Cases[0].Attempts) == 0 {
			t.Errorf("the verdict %s rests on no attempt", result.Verdict)
		}
		_ = stored.WriteLog(io.Discard)
	})
}
