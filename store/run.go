package store

import (
	"context"
	"time"

	"gpurepro/repro"
)

// A Run is all cases of a report on one machine. Its Result is frozen when it ends; until then
// that has only the id, state, reason and, once it runs, the machine.
type Run struct {
	repro.Result
	ReportID string
	Kind     repro.RunKind
	Diagnose bool // whether Kind is repro.DiagnosisRun
	Uploaded bool
	Abridged bool   // a list has left out its attempts, stacks and findings
	RetryOf  string // the lost or failed run that this one replaces
	SweepID  string // the sweep that asked for it

	// Contributed is set if a contributor's machine took the run, or is to take it.
	Contributed bool

	Skipped []SkippedAgent // by the request to run everywhere that made it
	Silent  bool           // its machine is not heard from; the store never sets this

	ShrinkTime time.Duration // how long its search may take
	shrinkOf   string        // the run that showed the bug to shrink

	WantAgent         string // only this agent may take it
	WantOwner         string // only this account's machines may
	WantConfiguration string // only this configuration may
	FailedOn          string // "AgentID Instance" of the process that failed RetryOf, which may not take it

	AgentID   string // empty until an agent takes it, and for an upload
	Instance  string // which of that agent's processes holds it
	SeatSetup string // the Taker's Setup
	Agent     string // the agent's name at the time
	Reporter  string // the member who owns that agent, or who uploaded the run

	Created, Started, Ended time.Time

	trial     string // see fork.Run
	submitter string
	lane      string // see laneOf
}

const (
	runFields = `runs.result, runs.id, runs.state, runs.report_id, runs.kind, runs.kind = 'diagnosis',
		runs.shrink_of, runs.shrink_time, runs.trial, runs.skipped, runs.want_owner, runs.contributed,
		runs.uploaded, runs.retry_of, runs.sweep_id, runs.want_agent, runs.want_configuration,
		coalesce((SELECT failed.agent_id || ' ' || failed.instance FROM runs failed
			WHERE failed.id = runs.retry_of AND failed.state = 'error'), ''),
		runs.agent_id, runs.instance, runs.seat_setup, runs.agent_name, runs.reporter,
		runs.created, runs.started, runs.ended, runs.submitter, runs.lane`
	selectRuns = `SELECT ` + runFields + ` FROM runs `

	// witnessed is Run.Witnessed in SQL.
	witnessed = `NOT uploaded AND NOT contributed`
	// counted are the runs that summaries rest on: those with a verdict from a member's agent.
	counted = `verdict <> '' AND ` + witnessed
	// listLimit is how many of the latest runs a list has, since anyone may rerun a preset.
	listLimit = 200
)

// runColumns reads the result first, because the id and state in their own columns override it.
func runColumns(r *Run) []any {
	return []any{asJSON(&r.Result), &r.ID, &r.State, &r.ReportID, &r.Kind, &r.Diagnose,
		&r.shrinkOf, &r.ShrinkTime, &r.trial, asJSON(&r.Skipped), &r.WantOwner, &r.Contributed,
		&r.Uploaded, &r.RetryOf, &r.SweepID, &r.WantAgent, &r.WantConfiguration,
		&r.FailedOn,
		&r.AgentID, &r.Instance, &r.SeatSetup, &r.Agent, &r.Reporter,
		asTime(&r.Created), asTime(&r.Started), asTime(&r.Ended), &r.submitter, &r.lane}
}

// An Entry is a run with its report, as lists show it.
type Entry struct {
	Report Report
	Run    Run
}

const selectEntries = `SELECT ` + reportFields + `, ` + runFields + `
	FROM runs JOIN reports ON reports.id = runs.report_id `

func entryColumns(e *Entry) []any { return append(reportColumns(&e.Report), runColumns(&e.Run)...) }

// Run finds a run.
func (s *Store) Run(ctx context.Context, id string) (Run, error) { return findRun(ctx, s.reader, id) }

func findRun(ctx context.Context, q querier, id string) (Run, error) {
	return one(ctx, q, runColumns, noSuch("run", id), selectRuns+`WHERE id = ?`, id)
}

// Runs lists a report's latest runs, newest first.
func (s *Store) Runs(ctx context.Context, reportID string) ([]Run, error) {
	return all(ctx, s.reader, runColumns,
		selectRuns+`WHERE `+ofReport+` ORDER BY number DESC LIMIT ?2`, reportID, listLimit)
}

// leadingRun picks the run that a report's permalink shows. A link posted for a verdict keeps
// showing that verdict, so it is the first run that showed the bug, or else the first with any
// verdict, or else the latest. A fork's shows the run that its result rests on. A contributor's
// machine supplies it only for their own report, and only until a member's has a verdict.
const leadingRun = `coalesce((SELECT number FROM runs WHERE id = reports.fork_result ->> 'run'),
	(SELECT number FROM runs WHERE report_id = reports.id
		AND (NOT contributed OR submitter = reports.owner_id)
	ORDER BY verdict = '', uploaded OR contributed AND verdict <> '', verdict NOT IN ('reproduced', 'intermittent'),
		ended IS NOT NULL, state = 'awaiting-approval', iif(verdict = '', -number, number) LIMIT 1))`

const selectLeading = `SELECT ` + reportFields + `, ` + runFields + `
	FROM reports CROSS JOIN runs ON runs.number = ` + leadingRun + ` `

// LeadingRun finds the run that a report's permalink shows.
func (s *Store) LeadingRun(ctx context.Context, reportID string) (Run, error) {
	entry, err := one(ctx, s.reader, entryColumns, noSuch("report", reportID),
		selectLeading+`WHERE reports.id = ?`, reportID)
	return entry.Run, err
}

// RecentReports lists the newest listed reports, each with its leading run.
func (s *Store) RecentReports(ctx context.Context, limit int) ([]Entry, error) {
	return all(ctx, s.reader, entryColumns,
		selectLeading+`WHERE approved_hash = hash AND NOT unlisted AND reports.sweep_id = '' AND NOT `+folded+`
		ORDER BY reports.number DESC LIMIT ?`, limit)
}

// AgentHistory lists the runs that an agent took most recently.
func (s *Store) AgentHistory(ctx context.Context, agentID string, limit int) ([]Entry, error) {
	return all(ctx, s.reader, entryColumns,
		selectEntries+`WHERE agent_id = ? AND agent_id <> '' ORDER BY runs.number DESC LIMIT ?`, agentID, limit)
}

// Standings gives a report's latest counted run on each setup, newest first. A run that could not install has no
// software, and so stands only until its configuration has a later one.
func (s *Store) Standings(ctx context.Context, reportID string) ([]Run, error) {
	return all(ctx, s.reader, runColumns, selectRuns+`WHERE number IN
		(SELECT max(number) FROM runs WHERE report_id = ?1 AND `+counted+` GROUP BY setup)
		AND (verdict <> 'unsupported' OR number IN
			(SELECT max(number) FROM runs WHERE report_id = ?1 AND `+counted+` GROUP BY configuration))
		ORDER BY number DESC LIMIT ?2`, reportID, listLimit)
}

// PresetStandings is Standings across all reports of a preset with its default parameters. Those
// can be many, so it hops through the index from one configuration to the next.
func (s *Store) PresetStandings(ctx context.Context, hash string) ([]Run, error) {
	const ofPreset = `FROM runs WHERE preset_hash = ?1 AND preset_hash <> '' AND verdict <> ''`
	return all(ctx, s.reader, runColumns, `WITH RECURSIVE seen (name) AS (
			SELECT '' UNION ALL
			SELECT (SELECT min(configuration) `+ofPreset+` AND configuration > name) FROM seen WHERE name IS NOT NULL)
		`+selectRuns+`WHERE number IN (SELECT (SELECT max(number) `+ofPreset+` AND configuration = name) FROM seen)
		ORDER BY number DESC LIMIT ?2`, hash, listLimit)
}
