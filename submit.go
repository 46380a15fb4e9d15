package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"gpurepro/repro"
	"gpurepro/runner/client"
)

type submitCommand struct {
	Target   string   `arg:"" help:"A preset, folder, source file, post or permalink, or a result saved by run --out."`
	Server   string   `required:"" placeholder:"URL" help:"The server's address."`
	Token    string   `help:"Your API token. Unless it is a member's, own code waits for approval."`
	Set      []string `placeholder:"NAME=VALUE" sep:"none" help:"Give a parameter a value."`
	Wait     bool     `help:"Wait for the verdict, as --expect does too."`
	Unlisted bool     `help:"Keep the report out of lists and search."`
	forkFlags
	resultFlags
	limitFlags
}

func (c submitCommand) Run(ctx context.Context) error {
	server := client.Client{Server: c.Server, Token: c.Token}
	report, err := c.send(ctx, server)
	if err == nil && len(report.Runs) == 0 {
		err = fmt.Errorf("%s did not answer as a gpurepro server does", c.Server)
	}
	if err != nil {
		return nothingLearned(err)
	}
	run := report.Runs[0]
	c.explainReceipt(report)
	c.warnIfUnlinked(report)
	if c.ExpectFix && report.Fork == nil {
		return nothingLearned(fmt.Errorf("%s is no fork, so it cannot be a fix", printable(report.URL)))
	}
	if !c.Wait && c.Expect == "" && !c.ExpectFix {
		if c.JSON {
			return printJSON(report)
		}
		fmt.Fprintln(os.Stderr, printable(run.Reason))
		if report.Fork != nil {
			printFork(os.Stderr, *report.Fork)
		}
		fmt.Println(printable(report.URL))
		return nil
	}
	fmt.Fprintf(os.Stderr, "%s\n%s\n", printable(report.URL), printable(run.Reason))
	run, err = server.Wait(ctx, run, func(run client.Run) { fmt.Fprintln(os.Stderr, printable(run.Reason)) })
	if err != nil {
		// The error is not wrapped, or a report that was deleted meanwhile would exit as bad input.
		return nothingLearned(fmt.Errorf("stopped waiting for %s: %v", printable(report.URL), err))
	}
	if report.Fork != nil {
		return c.reportFork(ctx, server, run)
	}
	return c.report(run.Result, run)
}

func (c submitCommand) explainReceipt(report client.Report) {
	switch {
	case c.Token == "":
		fmt.Fprintf(os.Stderr, "Keep this token to cancel or delete the report: %s\n", printable(report.ManageToken))
		fmt.Fprintf(os.Stderr, "For example: gpurepro cancel %s --token TOKEN\n", printable(report.URL))
	case report.Repeated && report.Unlisted != c.Unlisted:
		fmt.Fprintln(os.Stderr, "This result was uploaded before, with the other choice of --unlisted, which stands.")
	case report.Repeated:
		fmt.Fprintln(os.Stderr, "This result was uploaded before, so this is its first report.")
	}
}

func (c submitCommand) send(ctx context.Context, server client.Client) (report client.Report, err error) {
	saved, isSaved, err := readSaved(c.Target)
	switch {
	case err != nil:
		return report, err
	case isSaved && len(c.Set) > 0:
		return report, &repro.Problem{Key: "--set", Message: "a saved result has its parameters already"}
	case isSaved:
		saved.Parent, err = c.parentOn(ctx, server, saved.Parent)
		if err != nil {
			return report, err
		}
		if c.Unlisted {
			return server.UploadUnlisted(ctx, saved)
		}
		return server.Upload(ctx, saved)
	}
	target, err := loadTarget(ctx, c.Target, c.Set, c.limits())
	if err != nil {
		return report, err
	}
	target.showProposal()
	parent, err := c.parentOn(ctx, server, target.reportID)
	if err != nil {
		return report, err
	}
	submission := client.Submission{Files: target.Files, Values: target.values, Parent: parent, Unlisted: c.Unlisted}
	if target.preset != "" { // by name, since the server may have a later version of it
		submission.Preset, submission.Files, submission.Values = target.preset, nil, target.given
	}
	return server.Submit(ctx, submission)
}

// readSaved reads the file if it is a saved result, which it tells from the extension or the first bytes.
func readSaved(name string) (saved repro.Saved, isSaved bool, err error) {
	if !isFile(name) {
		return saved, false, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return saved, false, asProblem(err)
	}
	defer file.Close()
	content := bufio.NewReader(file)
	start, _ := content.Peek(64)
	if filepath.Ext(name) != ".json" && !bytes.Contains(start, []byte(`"gpurepro_result"`)) {
		return saved, false, nil
	}
	saved, err = repro.ReadSaved(content)
	if err == nil {
		_, err = saved.Record()
	}
	return saved, true, err
}
