package runner

import (
	"fmt"
	"slices"
)

// describeSelfTests passes row each device that has passed its self-test, and each cause why one has not.
func (r *Runner) describeSelfTests(row func(label, value string)) {
	var told []string
	for _, s := range r.seats {
		tell := func(api, finding string) {
			if s.Machine.HasGPU() && len(r.gpus) > 1 {
				api += fmt.Sprint(" with GPU ", s.GPU)
			}
			if line := api + ": " + finding; !slices.Contains(told, line) {
				told = append(told, line)
				row("Self-test", line)
			}
		}
		for _, api := range apis {
			for _, device := range s.Machine.DevicesOf(api.Need) {
				tell(api.Name, "passed on "+device.String())
			}
			if cause := s.Machine.Unusable[api.Need]; cause != "" {
				tell(api.Name, "not offered, since "+cause)
			}
			for _, test := range api.SelfTests {
				if cause := s.Machine.Untested[test.Proves]; cause != "" {
					tell(api.Name, "offered only to runs whose packages bring what is missing, since "+cause)
				}
			}
			if cause := s.Machine.CPUOnly[api.Need]; cause != "" {
				tell(api.Name, "runs on the CPU, since "+cause)
			}
		}
	}
}
