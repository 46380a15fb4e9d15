package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"gpurepro/repro"
)

// resultFlags say how run and submit report a result.
type resultFlags struct {
	JSON   bool          `help:"Print the run as one JSON object."`
	Expect repro.Verdict `placeholder:"VERDICT" enum:",${verdicts}" default:"" help:"${expect_help}"`
}

// resultFlagTexts are too long for a struct tag, which cannot be wrapped.
var resultFlagTexts = kong.Vars{
	"verdicts": "reproduced,intermittent,not-reproduced,inconclusive,unsupported",
	"expect_help": "Exit with 1 unless this is the verdict: " +
		"reproduced, intermittent, not-reproduced, inconclusive or unsupported.",
}

// nothingLearned ends a command that got no result. Status 1 would tell git bisect that the commit is bad.
func nothingLearned(err error) error {
	if _, hasStatus := errors.AsType[exitError](err); hasStatus {
		return err
	}
	return exitError{status: exitNothingLearned, cause: err}
}

// report prints a run that has ended, as a table or as the JSON of object. Its error carries the exit status.
func (f resultFlags) report(result repro.Result, object any) error {
	if !f.JSON {
		printResult(os.Stdout, result)
	} else if err := printJSON(object); err != nil {
		return exitError{status: exitNothingLearned, cause: err}
	}
	return exitStatus(result.Verdict, f.Expect)
}

func exitStatus(verdict, expected repro.Verdict) error {
	switch {
	case verdict != "" && verdict == expected:
		return nil
	case verdict == "" || verdict == repro.Unsupported || verdict == repro.Inconclusive:
		return exitError{status: exitNothingLearned}
	case expected != "":
		cause := fmt.Errorf("the verdict is %s, and %s was expected", verdict, expected)
		return exitError{status: exitFailure, cause: cause}
	}
	return nil
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
