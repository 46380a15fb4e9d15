package e2e

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
)

var (
	soakRuns = flag.Int("soak.runs", 24, "how many reports the soak submits")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of the soak's faults")
)

// acknowledgements are the highest that a server was overheard to give, by run.
type acknowledgements struct {
	sync.Mutex
	seq map[string]int
}

var ackPattern = regexp.MustCompile(`"ack":{"run":"(\w+)","seq":(\d+)}`)

func (a *acknowledgements) overhear(bytes []byte) {
	a.Lock()
	defer a.Unlock()
	for _, ack := range ackPattern.FindAllStringSubmatch(string(bytes), -1) {
		seq, _ := strconv.Atoi(ack[2])
		a.seq[ack[1]] = max(a.seq[ack[1]], seq)
	}
}

func TestSoak(t *testing.T) {
	testbed.NeedSandbox(t)
	began, random := time.Now(), rand.New(rand.NewPCG(*soakSeed, 0))
	server := testbed.StartServer(t, "--local-agent=false", "--heartbeat", "200ms", "--lost-after", "4s")
	acks := acknowledgements{seq: map[string]int{}}
	var agents []*testbed.Agent
	var relays []*testbed.Relay
	for i := range 4 {
		relay := testbed.StartRelay(t, server.URL)
		relay.Overhear = acks.overhear
		relays = append(relays, relay)
		agent := server.StartAgent(fmt.Sprint("agent ", i), "--accept", "approved", "--server", relay.URL)
		agents = append(agents, agent)
	}
	searches := prepareSearches(t, server, *soakRuns/6)
	faults := []struct {
		name   string
		inject func(i int)
	}{
		{"killed server", func(int) { server.Kill(); server.Start() }},
		{"killed agent", func(i int) { agents[i].Kill(); agents[i].Start() }},
		{"cut connection", func(i int) { relays[i].Cut() }},
		{"cut connection", func(i int) { relays[i].Cut() }},
		{"half-open connection", func(i int) { relays[i].Silence() }},
	}

	counts, lines := map[string]int{}, map[string]int{}
	for i := range *soakRuns {
		if i%6 == 0 && i/6 < len(searches) {
			searches[i/6].start()
		}
		bursts, each := 2+random.IntN(20), 1+random.IntN(500)
		report := server.Submit(fmt.Sprintf(`run = '''for i in $(seq 0 %d); do
seq $((i * %d + 1)) $((i * %[2]d + %[2]d)); sleep 0.05; done; echo end'''
symptom.output = '^end$'`, bursts-1, each))
		lines[report.ID] = bursts * each
		time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
		if pick := random.IntN(2 * len(faults)); pick < len(faults) {
			faults[pick].inject(random.IntN(len(agents)))
			counts[faults[pick].name]++
		}
	}

	for report, total := range lines {
		server.Await(server.Report(report).Runs[0].ID)
		runs := server.Report(report).Runs
		for i, run := range runs {
			run = server.Await(run.ID)
			counts[string(run.State)+" run"]++
			log := server.Log(run.ID)
			whole := counted(t, log) == total && run.Verdict == repro.Reproduced && i == len(runs)-1
			if lost := run.State == repro.Lost && run.Verdict == "" && len(runs) == 2; !whole && !lost {
				t.Errorf("run %d of %d is %s %s (%s), with %d of %d lines",
					i+1, len(runs), run.State, run.Verdict, run.Reason, strings.Count(log, "\n"), total)
			}
		}
	}
	for _, search := range searches {
		counts[search.check()]++
	}
	server.Kill()
	acks.Lock()
	defer acks.Unlock()
	database := filepath.Join(server.Data, store.FileName)
	counts["stored event"], counts["acknowledged event"] = checkStored(t, database, acks.seq)
	t.Logf("%d reports with seed %d in %s: %v", *soakRuns, *soakSeed, time.Since(began).Round(time.Second), counts)
}

// checkStored checks that the database has every event that was acknowledged.
func checkStored(t *testing.T, path string, acknowledged map[string]int) (stored, overheard int) {
	db, _ := sql.Open("sqlite", path)
	defer db.Close()
	var open int
	err := db.QueryRow(`SELECT (SELECT count(*) FROM runs WHERE ended IS NULL),
		(SELECT count(*) FROM events)`).Scan(&open, &stored)
	if err != nil || open > 0 {
		t.Errorf("%d runs are stuck: %v", open, err)
	}
	for run, seq := range acknowledged {
		var count, last int
		query := `SELECT count(*), max(seq) FROM events WHERE run = (SELECT number FROM runs WHERE id = ?)`
		err := db.QueryRow(query, run).Scan(&count, &last)
		overheard += seq
		if err != nil || count != last || last < seq {
			t.Errorf("run %s has %d events up to %d, and %d were acknowledged: %v", run, count, last, seq, err)
		}
	}
	var integrity string
	err = db.QueryRow(`PRAGMA integrity_check`).Scan(&integrity)
	if err != nil || integrity != "ok" || overheard == 0 {
		t.Errorf("%d acknowledgements were overheard, and the integrity check says %q: %v", overheard, integrity, err)
	}
	return stored, overheard
}
