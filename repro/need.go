package repro

import (
	"slices"
	"strconv"
	"strings"

	"gpurepro/internal/needs"
	"gpurepro/internal/words"
)

// A Need is something that a machine must have, spelled as in the manifest: "cuda", "nvidia", "opencl",
// "vulkan", "gpu", "lib:NAME", "cmd:NAME", "python:MODULE", "python:numpy>=2", "cuda==12.4", "driver>=550",
// "sm>=80", "vram>=16GiB" or "gpus>=2".
type Need string

// The needs that stand alone.
const (
	NeedCUDA   Need = "cuda"
	NeedNVIDIA Need = "nvidia" // a GPU and its driver, for code that brings its own libraries
	NeedOpenCL Need = "opencl"
	NeedHIP    Need = "hip"
	NeedAMD    Need = "amd" // as NeedNVIDIA
	NeedVulkan Need = "vulkan"
	NeedGPU    Need = "gpu" // a real one of any vendor, behind each API that the repro needs
)

// Split gives the two sides of "lib:cublas" or "sm>=80". A need that stands alone has no value.
func (n Need) Split() (kind, value string) {
	i := strings.IndexAny(string(n), ":<>=!")
	if i < 0 {
		return string(n), ""
	}
	return string(n[:i]), strings.TrimLeft(string(n[i:]), ":<>=!")
}

func (n Need) kind() Need {
	kind, _ := n.Split()
	return Need(kind)
}

// Uses reports whether the repro needs an API such as NeedCUDA, with or without a bound.
// Code that needs NeedNVIDIA uses CUDA too, through libraries of its own, as code that needs NeedAMD uses HIP.
func (r *Repro) Uses(api Need) bool {
	return slices.ContainsFunc(r.Needs, func(n Need) bool {
		kind, _ := n.Split()
		return kind == string(api) || n == NeedNVIDIA && api == NeedCUDA || n == NeedAMD && api == NeedHIP
	})
}

// GPUs is how many GPUs a run holds on a machine that has any.
func (r *Repro) GPUs() int {
	count := 1
	for _, n := range r.Needs {
		if kind, value := n.Split(); kind == "gpus" {
			wanted, _ := strconv.Atoi(value)
			count = max(count, wanted)
		}
	}
	return count
}

// Describe says in words what the need asks for.
func (n Need) Describe() string {
	need, _ := needs.Parse(string(n))
	return need.Describe()
}

// DescribeNeeds lists needs as part of a sentence.
func DescribeNeeds(all []Need) string {
	var phrases []string
	for _, n := range all {
		phrases = append(phrases, n.Describe())
	}
	return words.List(phrases)
}

// Lacks returns the needs that the machine's facts rule out. Libraries, commands and Python
// modules are not among those: only a probe where the commands run can tell.
func (m Machine) Lacks(wanted []Need) []Need {
	facts := m.facts(wanted)
	return slices.DeleteFunc(slices.Clone(wanted), func(n Need) bool {
		need, _ := needs.Parse(string(n))
		return !need.RuledOutBy(facts) && m.Unusable[n.kind()] == ""
	})
}

func parseNeeds(top table) []Need {
	var wanted []Need
	for _, text := range top.texts("needs") {
		spelling := strings.Join(strings.Fields(text), "")
		need, known := needs.Parse(spelling)
		if !known {
			top.fail("needs", "unknown need %q; %s", words.Clip(text, 40), didYouMean(text, needs.Examples()))
		} else if err := need.Check(); err != nil {
			top.fail("needs", "%v", err)
		}
		if need.Feature != "" {
			top.doc.use(Feature(need.Feature))
		}
		if !slices.Contains(wanted, Need(spelling)) {
			wanted = append(wanted, Need(spelling))
		}
	}
	return wanted
}
