package fork

import (
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

const manifest = `title = "A wrong sum"
build = "cc main.c -o main"
run = "./main $n"
timeout = "10s"
repeat = 2
symptom.output = 'wrong sum: \d+'
params.n = { default = 10, min = 1, max = 16 }
[[case]]
name = "bug"
role = "bug"
env = { MODE = "fast" }
[[case]]
name = "control"
role = "control"
`

const program = `int main(void) {
  int sum = add(1, 2);
  sync();
  if (sum != 3) {
    printf("wrong sum: %d\n", sum);
  }
  cleanup();
  cleanup_more();
  cleanup_all();
  assert(done);
}
`

// edited is the repro above, with each text replaced by the next.
func edited(t *testing.T, edits ...string) Version {
	edit := strings.NewReplacer(edits...).Replace
	r := reprotest.Load(t, edit(manifest), "main.c", edit(program))
	values, err := r.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return Version{Repro: r, Values: values}
}

func TestWhatAChangeIs(t *testing.T) {
	for _, test := range []struct {
		from, to string
		kind     Kind
		says     string
	}{
		{"A wrong sum", "Fixed!", Nothing, ""},
		{"max = 16", "max = 32", Nothing, ""},
		{"\n", "\r\n", Nothing, ""},
		{"add(1, 2)", "add(2, 1)", Code, ""},
		{"sync();", "sync();\n  sync();", Code, ""},
		{"cleanup();", "cleanup(1);", Code, ""},
		{"cleanup();", "#pragma unroll", Code, ""},
		{"cleanup();", "", Code, "only takes code away"},
		{"cleanup();", "// cleanup();", Code, "only takes code away"},
		{"(void) {", "(void) {\n  return 0;", Code, "a way past"},
		{"(void) {", "(void) {\n  exit(0); // for now", Code, "a way past"},
		{"(void) {", "(void) {\n#if 0", Code, "a way past"},
		{"(void) {", "(void) {\n  if (i >= n) return;", Code, ""},
		{"(void) {", "(void) {\n# if 0", Code, "a way past"},
		{"sync();", "sync();\n  /*", Code, "into a comment"},
		{"sync();", "sync(); /* off for now", Code, "into a comment"},
		{"sync();", "sync();\n  /* Twice,\n     to be sure. */\n  sync();", Code, ""},
		{"sync();", `sync(); glob("in/*"); // or /*`, Code, ""},
		{"cleanup();\n  cleanup_more();", "/* cleanup();\n  cleanup_more(); */", Code, "only takes code away"},
		{"cleanup_all();\n  assert(done);", "/* cleanup_all();\n  assert(done); */ sync();", Code, "an assertion"},
		{"cleanup();", "/* Twice,\n  or it is not done: */ cleanup(2);", Code, ""},
		{"sync();", "sync();\n  '''", Code, "into a comment"},
		{"sync();", "sync();\n  rm build/*", Code, ""},
		{"cc main.c", "cc -O0 main.c", Code, "the build command"},
		{`printf("wrong sum: %d\n", sum);`, "", Code, "line 5 of main.c, which printed"},
		{`"wrong sum: %d`, `"Wrong sum: %d`, Code, "line 5 of main.c, which printed"},
		{"sum != 3", "0", Code, "what leads to line 5"},
		{"!= 3) {", "!= 3) {\n    return 0;", Code, "what leads to line 5"},
		{"assert(done);", "// assert(done);", Code, "removes an assertion"},
		{"repeat = 2", "repeat = 2\npip = ['numpy<2']", Packages, ""},
		{`\d+`, `\d\d`, Rules, "the symptom"},
		{`role = "control"`, `role = "workaround"`, Rules, "the cases"},
		{`name = "control"`, `name = "other"`, Rules, "the cases"},
		{"repeat = 2", "repeat = 2\nwarm = true", Rules, "the cases"},
		{"repeat = 2", "repeat = 1", Rules, "the number of attempts"},
		{"./main $n", "./main $n >/dev/null", Rules, "the commands"},
		{"fast", "safe", Rules, "the commands"},
		{"default = 10", "default = 2", Rules, "the parameters"},
		{"10s", "60s", Rules, "the times"},
		{"repeat = 2", "repeat = 2\nstop_after = '1s'", Rules, "the times"},
		{"repeat = 2", "repeat = 2\nneeds = ['opencl']", Rules, "the needs"},
	} {
		got := Compare(edited(t), edited(t, test.from, test.to), nil)
		said := got.Rules + strings.Join(got.Warnings, " ")
		if got.Kind != test.kind || !strings.Contains(said, test.says) || (said == "") != (test.says == "") {
			t.Errorf("%q to %q: got %+v, want %s with %q", test.from, test.to, got, test.kind, test.says)
		}
	}
}

func TestRewordingABlockCommentIsNoCauseForAWarning(t *testing.T) {
	version := func(word string) Version { return edited(t, "sync();", "/* "+word+"\n  first */\n  sync();") }
	if got := Compare(version("Wait"), version("Rest"), nil); got.Kind != Code || len(got.Warnings) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestABuildThatIsJudgedIsHeldToItsCommand(t *testing.T) {
	version := func(build string) Version {
		return Version{Repro: reprotest.Load(t, "build = '"+build+"'\nsymptom.build_error = 'internal error'")}
	}
	if got := Compare(version("nvcc a.cu"), version("true"), nil); got.Kind != Rules {
		t.Errorf("got %+v", got)
	}
}

func TestTheLineOfAFailedAssertionIsKnownByItsNumber(t *testing.T) {
	clue := repro.Clue{Text: "main: main.c:10: main: Assertion `done' failed."}
	attempts := []repro.Attempt{{Outcome: repro.Symptomatic, Clues: []repro.Clue{clue}}}
	tally := repro.Tally{Outcome: repro.Symptomatic, Attempts: attempts}
	results := []repro.Result{{Cases: []repro.CaseResult{{Role: repro.Bug, Tally: tally}}}}
	got := Compare(edited(t), edited(t, "assert(done)", "assert(1)"), results)
	if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "line 10 of main.c") {
		t.Errorf("got %+v", got)
	}
}
