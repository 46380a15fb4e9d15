package agent

import (
	"testing"
	"time"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/runner"
)

func TestASearchKeepsWithinTheOwnersTimeAndTheSandbox(t *testing.T) {
	a := agent{Config: Config{Accept: wire.AcceptApproved}}
	for _, c := range []struct{ allowed, asked, want time.Duration }{
		{allowed: time.Hour, asked: 0, want: 10 * time.Minute},
		{allowed: time.Hour, asked: -time.Hour, want: 10 * time.Minute},
		{allowed: time.Hour, asked: time.Minute, want: time.Minute},
		{allowed: 4 * time.Minute, asked: 10 * time.Minute, want: 3 * time.Minute},
	} {
		job := runner.Job{Kind: repro.ShrinkRun, Limits: repro.Limits{RunTime: c.allowed}}
		if err := a.allowShrink(&job, c.asked); err != nil || job.ShrinkTime != c.want || !job.SandboxOnly {
			t.Errorf("%+v gave %+v, %v", c, job, err)
		}
	}
}
