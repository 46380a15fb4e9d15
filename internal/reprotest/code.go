package reprotest

import (
	"encoding/json"
	"fmt"
	"slices"

	"gpurepro/internal/listing"
	"gpurepro/repro"
)

const codeManifest = `run = "./main"
symptom = { exit = 1 }
[[case]]
name = "fused"
[[case]]
name = "apart"
role = "control"`

// WithCode is a result whose cases fused and apart each have two kernels. Only the second, which has the given name,
// differs between them. It lies in line 3 of main.cu.
func WithCode(t T, kernel string) repro.Saved {
	source := "__global__ void clear(float *p) { *p = 0; }\n__global__ void residual(float *p) {\n" +
		"  *p = p[1] * p[1] - p[2];\n}\n"
	script := Script{
		Repro:    Load(t, codeManifest, "main.cu", source),
		Attempts: map[string][]Attempt{"fused": {{End: repro.End{Exit: 1}}}},
	}
	events := script.Events()
	step := len(script.Repro.Cases)
	for i, instructions := range [][]string{{"FFMA R5, R0, R0, -R1;"}, {"FMUL R5, R0, R0;", "FADD R5, R5, -R1;"}} {
		step++
		name := script.Repro.Cases[i].Name
		found := listing.Listing{Kernels: []listing.Kernel{
			kernelOf("clear(float*)", 1, "STG.E [R2.64], RZ;"), kernelOf(kernel, 3, instructions...),
		}}
		content, _ := json.Marshal(found)
		begin := repro.Begin{Purpose: repro.Purpose{Case: name, Inspected: true}, Build: true, Command: "nvcc main.cu"}
		end := repro.End{
			Artifacts: []repro.Artifact{{Name: listing.Artifact, Size: repro.Size(len(content)), Generated: true}},
			Code:      []repro.GeneratedCode{found.Summary(name, "")},
		}
		events = slices.Insert(events, len(events)-1,
			repro.Event{Step: step, Begin: &begin},
			repro.Event{Step: step, Artifact: &repro.ArtifactPart{Name: listing.Artifact, Bytes: content}},
			repro.Event{Step: step, End: &end})
	}
	for i := range events {
		events[i].Seq = int64(i + 1)
	}
	saved := repro.Saved{Files: script.Repro.Files, Events: events}
	saved.Format = saved.OldestFormat()
	return saved
}

func kernelOf(name string, line int, instructions ...string) listing.Kernel {
	k := listing.Kernel{Kernel: repro.Kernel{
		Name: name, Program: "main", Arch: "sm_90", Instructions: len(instructions) + 1, Registers: 8,
		Spills: &repro.Spills{},
	}}
	for i, text := range append(instructions, "EXIT;") {
		place := listing.Place{File: "main.cu", Line: line}
		if text == "EXIT;" {
			place.Line++
		}
		k.SASS = append(k.SASS, listing.Line{Text: text, Address: fmt.Sprintf("%04x", 16*i), Place: place})
	}
	return k
}
