package repro_test

import (
	"slices"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/repro/presets"
)

// The literals in this file are what release 1 computes. Never change one.

func TestPresetsKeepTheirHashes(t *testing.T) {
	for name, want := range map[string]string{
		"cusparse-capture": "5739f5f3d1fc67b521a9d581722d5c782d462505a4e7faf813bb9e2ea3c67d0a",
		"device-memset":    "3dea99b07827e49c9af5d59f3aae0a80467a1bf53a74bde5927a1976b235acec",
		"fork-blas":        "54ae40ffe311852f2717d489cf9234037aae1200186b28c163e4b3cab66223ed",
		"opencl-init":      "0a61417b6ff2bc9ea86a4b79c86b116cfad4066a05644ff96d5b9a98a980f8d2",
		"stream-overlap":   "ab16ed956ae9ada814b92a086620c42b8858d22eb41f0bb7ed3c6f821e18288c",
	} {
		preset, err := presets.Named(name)
		if err != nil {
			t.Fatal(err)
		}
		if preset.Hash != want {
			t.Errorf("%s has the hash %s", name, preset.Hash)
		}
	}
}

func TestManifestsOfFormat1KeepTheirHashes(t *testing.T) {
	const everyKey = `
needs = ["cuda>=12.4", "lib:cublas"]
timeout = "90s"
repeat = 2
build = "make <all>"
run = "./main && echo é"
env = { B = 2, A = "1" }
params.n = { default = 8, min = 1, max = 20, help = "Not hashed." }
params.rate = { default = 0.5, min = 0, max = 1 }
params.mode = { default = "a", choices = ["a", "b"] }

[[case]]
name = "slow"
symptom.output = "x"
symptom.exit = "nonzero"
symptom.metrics = [{ pattern = 'ms=(\S+)', above = 2, below = "$n", relative_to = "fast" }]
symptom.differs = { pattern = 'sum=(\S+)', from = "fast" }

[[case]]
name = "crash"
symptom.signal = "SIGSEGV"

[[case]]
name = "hang"
symptom.hang = true

[[case]]
name = "unbuildable"
symptom.build_error = "error"

[[case]]
name = "fast"
role = "control"
`
	for _, c := range []struct{ name, manifest, want string }{
		{"the least", `run = "true"`, "d0d19faa0f0f74e66989ee8c4374e3956e1a0e20c50cea9a82ca3670002cd6ce"},
		{"every key", everyKey, "15954ae8ccdd46892429a63cda5616cc19b76f509659fbe1fd27f42d0ef3649d"},
	} {
		if got := reprotest.Load(t, c.manifest, "main.c", "int main(void) {}").Hash; got != c.want {
			t.Errorf("%s has the hash %s", c.name, got)
		}
	}
}

func TestEachLaterKeyChangesTheHashAndNeedsItsFeature(t *testing.T) {
	const base = "run = 'x'\nsymptom.differs.pattern = '(x)'\nsymptom.differs.from = 'default'\n"
	plain := reprotest.Load(t, base)
	if len(plain.Features()) > 0 {
		t.Errorf("a manifest of format 1 needs %v", plain.Features())
	}
	hashes := map[string]string{plain.Hash: "nothing"}
	for setting, feature := range map[string]repro.Feature{
		"warm = true":                       "warm",
		"stop_after = '1s'":                 "stop_after",
		"packages = ['a=1']":                "packages",
		"packages = ['a=2']":                "packages",
		"pip = ['a']":                       "pip",
		"stacks = false":                    "stacks",
		"artifacts = ['a']":                 "artifacts",
		"clean_exit = 2":                    "clean_exit",
		"symptom.crash = true":              "crash",
		"symptom.any = [{ hang = true }]":   "any",
		"symptom.any = [{ exit = 1 }]":      "any",
		"symptom.differs.tolerance = 0":     "tolerance",
		"symptom.differs.tolerance = 0.001": "tolerance",

		"symptom.memory = { of = 'gpu', above = '1MiB' }":      "memory",
		"symptom.memory = { of = 'resident', above = '1MiB' }": "memory",
		"needs = ['nvidia']":                        "nvidia",
		"case = [{ name = 'a', role = 'control' }]": "default_case",
	} {
		r := reprotest.Load(t, base+setting)
		if other, taken := hashes[r.Hash]; taken {
			t.Errorf("%s has the hash of %s", setting, other)
		}
		hashes[r.Hash] = setting
		if !slices.Equal(r.Features(), []repro.Feature{feature}) || !slices.Contains(repro.Features(), feature) {
			t.Errorf("%s needs %v", setting, r.Features())
		}
	}
}

func TestAConfigurationKeepsItsHash(t *testing.T) {
	machine := repro.Machine{
		GPU: "NVIDIA H100", Driver: "580.178.04", Toolkit: "13.0.88", OpenCL: []string{"one", "two"}, Arch: "x86_64",
		Kernel: "Not hashed.",
	}
	if got, want := machine.Configuration(), "6bd15f918f75"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
