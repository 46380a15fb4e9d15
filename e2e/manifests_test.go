package e2e

const printsBoom = "run = 'echo boom'\nsymptom.output = 'boom'\n"

const (
	briefManifest  = "title = 'Brief'\nrun = 'echo wrong'\n[symptom]\noutput = 'wrong'\n"
	steadyManifest = "title = 'Steady'\ntimeout = '10m'\nrun = 'echo at $((6*7)); while sleep 0.01; do date; done'\n[symptom]\noutput = 'wrong'\n"
)

const statusManifest = `run = 'exit $status'
symptom = { exit = 1 }
params.status = { default = 1, min = 0, max = 2 }`
