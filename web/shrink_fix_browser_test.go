package web

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

const (
	lostTail = `title = "The sum loses its last terms on a machine with wide lanes"
build = "cc main.c -o main"
symptom.output = 'wrong sum'
[[case]]
name = "ragged"
role = "bug"
run = "./main 10"
[[case]]
name = "whole"
role = "control"
run = "./main 8"
`
	// The lanes are wide on a machine that has the file WIDE.
	lostTailSource = `#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int divisor(int a, int b) {
  return b == 0 ? a : divisor(b, a % b);
}

static void print_fraction(int above, int below) {
  int common = divisor(above, below);
  printf("%d/%d\n", above / common, below / common);
}

static int sum_below(int count) {
  // gpurepro:keep
  int lanes = access("WIDE", F_OK) == 0 ? 4 : 1;
  // gpurepro:end
  int sum = 0;
  for (int i = 0; i < count / lanes * lanes; i++) sum += i;
  return sum;
}

int main(int argc, char **argv) {
  int count = atoi(argv[1]);
  print_fraction(count, 4);
  int sum = sum_below(count);
  if (sum != count * (count - 1) / 2) printf("wrong sum: %d\n", sum);
  print_fraction(sum, count);
  return 0;
}
`
)

func TestABugGoesThroughAShrinkToAProvedFix(t *testing.T) {
	testbed.NeedSandbox(t)
	testbed.Need(t, "cc")
	b := browsertest.New(t)
	wide := filepath.Join(t.TempDir(), "wide")
	if err := os.Mkdir(wide, 0o755); err != nil {
		t.Fatal(err)
	}
	// Both have one configuration. The bug never shows on the first, which is offered runs first.
	server := testbed.StartServer(t, "--local-agent=false")
	server.StartAgent("narrow", "--accept", "approved")
	affected := server.StartAgent("wide", "--accept", "approved", "--expose", wide)
	original := server.Submit(lostTail, "main.c", strings.Replace(lostTailSource, "WIDE", wide, 1))
	if run := server.Await(original.Runs[0].ID); run.Verdict != repro.NotReproduced {
		t.Fatalf("on narrow lanes the run is %s: %s", run.Verdict, run.Reason)
	}
	again := server.Post("/api/v1/reports/"+original.ID+"/runs", map[string]string{"agent": affected.AgentID})
	server.Await(testbed.Decode[testbed.Report](again.Want(http.StatusCreated)).Runs[0].ID)

	b.Open(server.SignInLink())
	b.Open(original.URL)
	b.Click("#shrink")
	b.WaitFor("#search")
	server.Await(filepath.Base(b.URL()))
	b.WaitText("#search", "A full run confirmed the result")
	inspect(b, "shrink-done")
	b.Click("#open-smaller")
	b.WaitFor("#shrunk-from")
	b.WaitText("#verdict", "Reproduced")
	b.WaitText("#cut", "print_fraction")
	if source := b.Text("#source"); strings.Contains(source, "divisor") || !strings.Contains(source, "sum += i") {
		t.Errorf("the smaller source is:\n%s", source)
	}
	inspect(b, "shrink-smaller")
	smaller := server.Report(filepath.Base(b.URL()))
	b.Click(`form[action$="/approve"] button`)
	b.WaitFor(`form[action$="/watch"]`)

	b.JavaScript(false)
	b.Click(`.actions a[href^="/new?from="]`)
	b.WaitFor("textarea")
	browsertest.Eval[bool](b, `document.querySelectorAll("textarea").forEach(
		(text) => (text.value = text.value.replace(" / lanes * lanes", ""))), true`)
	b.JavaScript(true)
	b.Click(`button[value="run"]`)
	b.WaitText("#fork", "This change fixes it")
	b.WaitText("#fork ins", "i < count; i++")
	b.WaitText("#summary .verdict-facts", "“wide”")
	b.Click("#fork button")
	b.WaitText("#fix", "Confirmed by admin")
	inspect(b, "shrink-fixed")

	b.Click("#shrunk-from a")
	b.WaitFor(`#smaller a[href="/r/` + smaller.ID + `"]`)
	b.WaitText("#smaller-fix", "Confirmed by admin")
	if b.URL() != original.URL || b.Count("#forks") > 0 {
		t.Errorf("%s should be the original, which has no fork", b.URL())
	}
	inspect(b, "shrink-original")
}
