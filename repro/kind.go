package repro

// RunKind says what a run does once its verdict is settled.
type RunKind string

// The kinds of run.
const (
	OrdinaryRun  RunKind = ""          // records a timeline of each case
	DiagnosisRun RunKind = "diagnosis" // tries the bug case under each suspect
	ShrinkRun    RunKind = "shrink"    // searches for a smaller repro with the same bug
)

// OrDiagnosis is for types that have a Diagnose field beside their kind. The field counts only
// while no kind is set.
func (k RunKind) OrDiagnosis(diagnose bool) RunKind {
	if k == OrdinaryRun && diagnose {
		return DiagnosisRun
	}
	return k
}
