package repro

import (
	"errors"
	"fmt"
	"slices"

	"gpurepro/internal/words"
)

// maxLineNumber keeps sums of line numbers from overflowing.
const maxLineNumber = 1 << 40

// Events come from other people's machines, so nothing about them is taken for granted.
func (r *Record) check(e Event) error {
	inStep := len(r.Steps) > 0 && r.Steps[len(r.Steps)-1].End == nil
	switch kind := e.Kind(); {
	case kind == "":
		return errors.New("it must say exactly one thing")
	case e.Time < 0:
		return errors.New("its time is negative")
	case r.Finish != nil:
		return errors.New("the run has ended")
	case e.Finish != nil:
		return r.checkFinish(*e.Finish)
	case (e.Start != nil) == (r.Start != nil):
		return errors.New("a run has one start, which comes first")
	case e.Start != nil, e.Note != "":
		return nil
	case e.Shrink != nil:
		return r.checkShrink(*e.Shrink)
	case e.Attempt != nil && r.Shrink != nil && e.Attempt.Counts():
		return errors.New("the verdict was settled before the search began")
	case e.Attempt != nil:
		return r.checkAttempt(*e.Attempt)
	case e.Begin != nil:
		if inStep || e.Step != len(r.Steps)+1 {
			return fmt.Errorf("step %d begins out of turn", e.Step)
		}
		begin := e.Begin
		return errors.Join(r.checkPurpose(begin.Purpose), checkSoftware(begin.Declared), checkDevices(begin.Devices))
	case !inStep || e.Step != len(r.Steps):
		return fmt.Errorf("step %d is not running", e.Step)
	case e.Output != nil && (e.Output.Line < 1 || e.Output.Line > maxLineNumber || len(e.Output.Text) == 0):
		return errors.New("output needs a line number and text")
	case e.Artifact != nil && !IsArtifactName(e.Artifact.Name):
		return errors.New("an artifact's name is no plain path")
	case e.End != nil:
		return errors.Join(checkEnd(*e.End), r.checkCode(e.End.Code))
	}
	return nil
}

func checkEnd(end End) error {
	err := errors.Join(checkSoftware(end.Seen), checkStacks(end.Stacks), checkArtifacts(end.Artifacts))
	if end.Lock != nil {
		err = errors.Join(err, end.Lock.Check())
	}
	return err
}

func (r *Record) checkPurpose(p Purpose) error {
	if _, ok := r.Repro.Case(p.Case); !ok {
		return fmt.Errorf("there is no case %q", words.Clip(p.Case, 80))
	}
	if len(p.Suspect) > 100 {
		return errors.New("the suspect's name is too long")
	}
	return nil
}

func (r *Record) checkAttempt(t AttemptSteps) error {
	if err := r.checkPurpose(t.Purpose); err != nil {
		return err
	}
	c, _ := r.Repro.Case(t.Case)
	build, run := r.Step(t.Build), r.Step(t.Run)
	wantsBuild := c.Build != "" && !r.Start.Prebuilt
	built := build != nil && build.Build && !build.Install && build.End != nil
	if wantsBuild != (t.Build != 0) || wantsBuild && !built {
		return errors.New("the attempt does not have the build that its case asks for")
	}
	wantsRun := c.Run != "" && (build == nil || build.End.Succeeded())
	if wantsRun != (t.Run != 0) || wantsRun && (run == nil || run.Build || run.End == nil || run.Purpose != t.Purpose) {
		return errors.New("the attempt does not have the run that its case asks for")
	}
	if build == nil && run == nil {
		return errors.New("the attempt did nothing")
	}
	if run != nil && slices.ContainsFunc(r.Trials, func(other AttemptSteps) bool { return other.Run == t.Run }) {
		return errors.New("the step already belongs to an attempt")
	}
	return nil
}

// A verdict rests on every attempt that the manifest asks for, so a finished run has them all.
func (r *Record) checkFinish(f Finish) error {
	if !f.State.Ended() {
		return fmt.Errorf("a run cannot end as %q", words.Clip(string(f.State), 40))
	}
	if f.State != Finished || len(f.Lacks) > 0 || f.Unsolvable != "" {
		return nil
	}
	for _, c := range r.Repro.Cases {
		attempts := r.attemptsFor(Purpose{Case: c.Name})
		unbuildable := len(attempts) == 1 && attempts[0].Run == 0 && !c.JudgesBuild()
		if len(attempts) != c.Repeat && !unbuildable {
			return fmt.Errorf("case %q has %d of %d attempts", c.Name, len(attempts), c.Repeat)
		}
	}
	return nil
}
