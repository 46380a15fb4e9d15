package e2e

import (
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
)

func TestOnAGPU(t *testing.T) {
	server, _ := startGPUFleet(t)
	const symptom, clean = repro.Symptomatic, repro.Clean
	runs := map[string]testbed.Run{}
	for preset, outcomes := range map[string]map[string]repro.Outcome{
		"fork-blas": {
			"fork-first": clean, "multiply-then-fork": symptom,
			"no-fork": clean, "cpu-blas": clean, "fork-and-exec": clean,
		},
		"cusparse-capture": {
			"create-in-capture": symptom, "unbound-stream": symptom, "no-graph": clean, "prepare-first": clean,
		},
		"device-memset": {
			"memset-async": symptom, "host-memset": clean, "device-memset": clean,
			"child-kernel": clean, "fill-32": clean,
		},
		"stream-overlap": {
			"as-reported": symptom, "warm-pair": clean, "eager-loading": clean,
			"preload": clean, "async-copies": symptom,
		},
		"opencl-init": {"one-call": symptom, "no-call": clean},
	} {
		t.Run(preset, func(t *testing.T) {
			run := awaitOnGPU(t, server, server.As("").SubmitPreset(preset).Runs[0].ID)
			runs[preset] = run
			t.Log(run.Machine, run.Notes)
			for _, c := range run.Cases {
				t.Logf("%s (%s): %s", c.Name, c.Role, c.Outcome)
				if c.Outcome != outcomes[c.Name] || c.Traced == nil || c.TracedDiffers {
					t.Errorf("%s should be %s, traced or not: %+v", c.Name, outcomes[c.Name], c)
				}
			}
			server.Get("/r/"+run.Report).Want(http.StatusOK, run.Machine.GPU)
			evidence := server.Log(run.ID) + server.Get("/api/v1/runs/"+run.ID+"/proc").Body
			if strings.Contains(evidence, "GPU-") {
				t.Error("the evidence has a GPU's UUID")
			}
		})
	}

	t.Run("by hand, fork-blas is not misled by the log of an earlier case", func(t *testing.T) {
		buildByHand(t, check(presets.Named("fork-blas")).Repro)(runs["fork-blas"])
	})

	t.Run("the timeline shows the first pass in series", func(t *testing.T) {
		overlaps := kernelOverlaps(server, runs["stream-overlap"].ID, "as-reported")
		t.Logf("overlap of each pair of kernels: %.2f", overlaps)
		if len(overlaps) < 6 || slices.Max(overlaps[:2]) > 0.1 || slices.Min(overlaps[2:]) < 0.9 {
			t.Error("only the first two pairs should run in series")
		}
	})

	for preset, cure := range map[string]string{"stream-overlap": "CUDA_MODULE_LOADING=EAGER", "device-memset": ""} {
		t.Run("diagnosing "+preset, func(t *testing.T) {
			run := diagnoseOnGPU(t, server, runs[preset])
			t.Log(run.Conclusion)
			for _, finding := range run.Diagnosis {
				t.Logf("%s: %s", finding.Suspect, finding.Outcome)
				if (finding.Outcome == clean) != (finding.Suspect == cure) {
					t.Errorf("%s is %s", finding.Suspect, finding.Outcome)
				}
			}
			if len(run.Diagnosis) < 7 {
				t.Errorf("only %d suspects were tried", len(run.Diagnosis))
			}
		})
	}

	t.Run("the cuda starter", func(t *testing.T) {
		t.Log(runFolderOnGPU(t, server, "web/internal/starter/cuda").Reason)
	})

	// A GPU machine may have no network, so the machine's own PyTorch stands in for the one that the starter pins.
	t.Run("the pytorch starter", func(t *testing.T) {
		if _, err := pyTorchFolders(); err != nil {
			t.Skip("PyTorch is not installed")
		}
		files := check(repro.DefaultLimits().ReadFolder(os.DirFS(testbed.Path(t, "web/internal/starter/pytorch"))))
		files[repro.ManifestName] = regexp.MustCompile(`(?m)^needs = .*\npip = .*`).
			ReplaceAll(files[repro.ManifestName], []byte(`needs = ["nvidia", "python:torch"]`))
		t.Log(awaitOnGPU(t, server, server.SubmitFiles(files).Runs[0].ID).Reason)
	})

	t.Run("nvidia-smi's own report does not say which card it is", func(t *testing.T) {
		manifest := "needs = ['cuda']\ntrace = false\nrun = 'nvidia-smi -q'\nsymptom.output = 'UUID'"
		log := server.Log(awaitOnGPU(t, server, server.Submit(manifest).Runs[0].ID).ID)
		names := check(exec.Command("nvidia-smi", "--query-gpu=uuid,serial", "--format=csv,noheader").Output())
		for _, name := range strings.Fields(string(names)) {
			name = strings.Trim(name, "GPU-,")
			if len(name) >= 8 && strings.Contains(log, name) {
				t.Errorf("the log has %s", name)
			}
		}
	})

	t.Run("a diagnosis gathers each library's log", func(t *testing.T) {
		log := server.Log(diagnoseOnGPU(t, server, runFolderOnGPU(t, server, "e2e/testdata/libraries")).ID)
		for library, call := range map[string]string{
			"CUDA driver": "cuMemFree", "cuBLAS": "cublasSnrm2",
			"cuSPARSE": "cusparseCreate", "cuSOLVER": "cusolverDnSgetrf",
		} {
			_, step, _ := strings.Cut(log, " · "+library+" log\n")
			step, _, _ = strings.Cut(step, "\n=== ")
			if !strings.Contains(step, call) {
				t.Errorf("the log of %s does not name %s:\n%s", library, call, step)
			}
		}
	})
}

// kernelOverlaps pairs a case's kernels after its first, and gives the share of the shorter during which both ran.
func kernelOverlaps(server *testbed.Server, run, inCase string) []float64 {
	type event struct {
		Name, Cat string
		Pid       int
		Ts, Dur   float64
		Args      struct{ Name string }
	}
	trace := server.Get("/api/v1/runs/" + run + "/trace.json")
	events := testbed.Decode[struct{ TraceEvents []event }](trace).TraceEvents
	kernels := slices.DeleteFunc(slices.Clone(events), func(e event) bool {
		return e.Cat != string(repro.SpanKernel) || !slices.ContainsFunc(events, func(label event) bool {
			return label.Name == "process_name" && label.Pid == e.Pid && strings.HasPrefix(label.Args.Name, inCase)
		})
	})
	slices.SortFunc(kernels, func(a, b event) int { return cmp.Compare(a.Ts, b.Ts) })
	var overlaps []float64
	for i := 1; i+1 < len(kernels); i += 2 {
		a, b := kernels[i], kernels[i+1]
		overlaps = append(overlaps, max(0, min(a.Ts+a.Dur, b.Ts+b.Dur)-b.Ts)/min(a.Dur, b.Dur))
	}
	return overlaps
}
