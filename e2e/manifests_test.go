package e2e

import (
	"testing"

	"gpurepro/repro"
)

const printsBoom = "run = 'echo boom'\nsymptom.output = 'boom'\n"

const (
	briefManifest  = "title = 'Brief'\nrun = 'echo wrong'\n[symptom]\noutput = 'wrong'\n"
	steadyManifest = "title = 'Steady'\ntimeout = '10m'\n" +
		"run = 'echo at $((6*7)); while sleep 0.01; do date; done'\n[symptom]\noutput = 'wrong'\n"
)

const statusManifest = `run = 'exit $status'
symptom = { exit = 1 }
params.status = { default = 1, min = 0, max = 2 }`

// everyKey uses the whole manifest of release 1, so that its hash pins how each key is read.
const everyKey = `title = "Every key"
about = "It is *wrong*."
source = "https://forum.example.org/t/1"
needs = ["cmd:sh"]
timeout = "20s"
repeat = 2
trace = false
build = "cp main.sh built.sh"
run = "sh built.sh"
env = { SUM = "1" }
params.size = { default = 8, min = 1, max = 64, help = "How many" }
params.mode = { default = "a", choices = ["a", "b"] }
case = [
  { name = "bug", role = "bug", env = { SUM = "40" }, ` +
	`symptom = { output = 'sum', exit = 0, differs = { pattern = 'sum=(\S+)', from = "control" }, ` +
	`metrics = [{ pattern = 'sum=(\S+)', above = "$size", relative_to = "control" }] } },
  { name = "crash", role = "bug", run = "kill -SEGV $$", symptom = { signal = "SIGSEGV" } },
  { name = "stuck", role = "bug", symptom = { hang = true } },
  { name = "broken", role = "bug", build = "echo no; false", repeat = 1, symptom = { build_error = 'no' } },
  { name = "control", role = "control" },
  { name = "cure", role = "workaround" },
]
`

// everyKeyFiles adds the sources, one of which is not text.
func everyKeyFiles() repro.Files {
	return repro.Files{
		repro.ManifestName: []byte(everyKey),
		"main.sh":          []byte("echo sum=$SUM; echo done >&2\n"),
		"data.bin":         {0, 255},
	}
}

func everyKeyFolder(t *testing.T) string {
	var namesAndContents []string
	for name, content := range everyKeyFiles() {
		namesAndContents = append(namesAndContents, name, string(content))
	}
	return folderOf(t, namesAndContents...)
}

// curedByOneThread needs OpenMP's library only so that a diagnosis suspects its threads.
const curedByOneThread = `needs = ["lib:gomp"]
run = 'echo threads=${OMP_NUM_THREADS:-many}'
symptom.output = 'threads=many'
`
