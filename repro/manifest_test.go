package repro_test

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

// problemOf ends the test unless err is a Problem.
func problemOf(t *testing.T, err error) *repro.Problem {
	t.Helper()
	problem, ok := errors.AsType[*repro.Problem](err)
	if !ok {
		t.Fatalf("got %v, want a Problem", err)
	}
	return problem
}

func TestTheSmallestManifestGetsTheDefaults(t *testing.T) {
	r := reprotest.Load(t, `run = "./main"`)
	want := []repro.Case{{Name: "default", Role: repro.Bug, Run: "./main", Env: map[string]string{}, Repeat: 1}}
	if r.Title != "Untitled repro" || r.Timeout != 30*time.Second || r.Trace || !reflect.DeepEqual(r.Cases, want) {
		t.Errorf("got %+v", r)
	}
}

func TestCasesInheritAndOverride(t *testing.T) {
	r := reprotest.Load(t, `
build = "make"
run = "./main"
repeat = 3
env = { A = "1", B = 2 }
symptom.output = "top"
[[case]]
name = "inherits"
[[case]]
name = "overrides"
build = ""
run = "./other"
repeat = 5
env = { B = "3" }
symptom.exit = 1
[[case]]
name = "watches-both"
role = "control"
[[case]]
name = "watches-its-own"
role = "workaround"
symptom.hang = true
`)
	top, own := repro.Symptom{Output: "top"}, repro.Symptom{Exit: "1"}
	env := map[string]string{"A": "1", "B": "2"}
	want := []repro.Case{
		{Name: "inherits", Role: repro.Bug, Build: "make", Run: "./main", Env: env, Repeat: 3, Symptoms: []repro.Symptom{top}},
		{Name: "overrides", Role: repro.Bug, Run: "./other", Env: map[string]string{"A": "1", "B": "3"}, Repeat: 5, Symptoms: []repro.Symptom{own}},
		{Name: "watches-both", Role: repro.Control, Build: "make", Run: "./main", Env: env, Repeat: 3, Symptoms: []repro.Symptom{top, own}},
		{Name: "watches-its-own", Role: repro.Workaround, Build: "make", Run: "./main", Env: env, Repeat: 3, Symptoms: []repro.Symptom{{Hang: true}}},
	}
	if !reflect.DeepEqual(r.Cases, want) {
		t.Errorf("got  %+v\nwant %+v", r.Cases, want)
	}
}

func TestOnlyCUDAAndOpenCLAreTraced(t *testing.T) {
	for settings, want := range map[string]bool{
		`needs = ["cuda"]`: true, `needs = ["cuda>=12"]`: true, `needs = ["opencl"]`: true, `needs = ["lib:m"]`: false,
		"needs = ['cuda']\ntrace = false": false,
	} {
		if got := reprotest.Load(t, "run = 'x'\n"+settings).Trace; got != want {
			t.Errorf("%s: trace is %t", settings, got)
		}
	}
}

// Each manifest follows the line run = 'x', and "|" stands for a line end.
var manifestErrors = []struct{ manifest, want string }{
	{`titel = "x"`, `line 2: titel: unknown key; did you mean "title"?`},
	{`Build = "x"`, `line 2: Build: unknown key; did you mean "build"?`},
	{`[symptoms]|exit = 1`, `line 2: symptoms: unknown key; did you mean "symptom"?`},
	{`[symptom]||outptu = "x"`, `line 4: symptom.outptu: unknown key; did you mean "output"?`},
	{`[symptom]|exit = 1|build = "make"`, `line 4: symptom.build: belongs at the top level; move it above the first [table]`},
	{`[[case]]|name = "a"|[[case]]|name = "b"|rol = "bug"`, `line 6: case.rol: unknown key; did you mean "role"?`},
	{`[[case]]|name = "a"|[[case]]|name = "b"|[case.symptom]|hung = true`, `line 7: case.symptom.hung: unknown key; did you mean "hang"?`},
	{`symptom.metrics = [|{ pattern = '(a)', above = 1 },|{ pattern = '(a)', abov = 1 },|]`, `line 4: symptom.metrics.abov: unknown key; did you mean "above"?`},
	{`symptom.output = "\berror\b"`, `line 2: symptom.output: in double quotes \b is a backspace`},
	{`symptom.output = '(?i)failed\n'`, `line 2: symptom.output: can never match`},
	{`symptom.output = """|failed|"""`, `line 2: symptom.output: can never match`},
	{`title = "unclosed`, `line 2:`},
	{`title = “curly”`, `this line has curly quotes`},
	{`|run = "again"`, `line 3:`},
	{`[symptom]|exit = 1|[symptom]`, `line 4:`},
	{`symptom.output = "ms=\d+"`, `line 2: invalid escape`},
	{`symptom.output = "ms=\d+"`, `put a pattern in 'single quotes'`},
	{`title = 5`, `line 2: title: must be a string`},
	{`title = "` + strings.Repeat("é", 201) + `"`, `line 2: title: is longer than 200 characters`},
	{`about = "` + strings.Repeat("x", 256<<10) + `"`, `is larger than 256 KiB`},
	{`source = "javascript:alert(1)"`, `line 2: source: must be an address`},
	{`timeout = 30`, `line 2: timeout: must be a time with its unit`},
	{`timeout = "30"`, `line 2: timeout: must be a time with its unit`},
	{`timeout = "-1s"`, `line 2: timeout: must be a time with its unit`},
	{`repeat = 0`, `line 2: repeat: must be at least 1`},
	{`repeat = 1.5`, `line 2: repeat: must be a whole number`},
	{`trace = "no"`, `line 2: trace: must be true or false`},
	{`build = "a\u0000"`, `line 2: build: must not hold a NUL`},
	{`build = "` + strings.Repeat("x", 33<<10) + `"`, `line 2: build: is longer than 32 KiB`},
	{`env = { "A B" = "1" }`, `line 2: env.A B: is not a valid name`},
	{`env = { A = true }`, `line 2: env.A: must be a string`},

	{`needs = "cuda"`, `line 2: needs: must be a list of strings`},
	{`needs = ["cdua"]`, `line 2: needs: unknown need "cdua"; did you mean "cuda"?`},
	{`needs = ["sm>=8.0"]`, `did you mean "sm>=80"?`},
	{`needs = ["vram>=16"]`, `did you mean "vram>=16GiB"?`},
	{`needs = ["vram>=1.2.3GiB"]`, `is not a size`},
	{`needs = ["lib:-o x;"]`, `unknown need`},
	{`needs = ["python:os;1"]`, `unknown need`},
	{`needs = ["gpus>=0"]`, `unknown need`},

	{`[params.n]|min = 1|max = 2`, `line 2: params.n: needs a default`},
	{`[params.n]|default = 1`, `line 2: params.n: needs either min and max, or choices`},
	{`[params.n]|default = 3|min = 1|max = 2`, `line 3: params.n.default: must be a whole number from 1 to 2, not "3"`},
	{`[params.n]|default = 1|min = 1|max = inf`, `line 5: params.n.max: must be a finite number`},
	{`[params.n]|default = 1|min = 1|max = 9007199254740993`, `line 5: params.n.max: whole numbers must stay below 2^53`},
	{`[params.n]|default = "c"|choices = ["a", "b"]`, `line 3: params.n.default: must be one of a, b, not "c"`},
	{`[params.n]|defualt = 1`, `line 3: params.n.defualt: unknown key; did you mean "default"?`},
	{`[params.block-size]`, `line 2: params.block-size: a parameter becomes an environment variable`},
	{`[params.PATH]`, `line 2: params.PATH: would replace a variable`},
	{`params.n = 5`, `line 2: params.n: must be a table`},

	{`[symptom]`, `line 2: symptom: is empty`},
	{`symptom.hang = false`, `line 2: symptom: is empty`},
	{`symptom.output = ''`, `line 2: symptom.output: a pattern must have from 1 to 1000 bytes`},
	{`symptom.output = 'a('`, `line 2: symptom.output: invalid pattern: missing closing )`},
	{`symptom.exit = 256`, `line 2: symptom.exit: must be a status from 0 to 255`},
	{`symptom.exit = "1"`, `line 2: symptom.exit: must be a status from 0 to 255`},
	{`symptom.exit = [1]`, `line 2: symptom.exit: must be a status from 0 to 255`},
	{`symptom.signal = "SEGV"`, `line 2: symptom.signal: unknown signal; did you mean "SIGSEGV"?`},
	{`symptom = { hang = true, exit = 1 }`, `line 2: symptom: can never hold`},
	{`symptom = { signal = "SIGBUS", exit = 1 }`, `line 2: symptom: can never hold`},
	{`symptom = { build_error = "x", exit = 1 }`, `line 2: symptom.build_error: cannot hold together`},
	{`symptom.build_error = "x"`, `looks for a build error, but has no build command`},
	{`symptom.metrics = [{ pattern = 'ms', above = 1 }]`, `line 2: symptom.metrics.pattern: the pattern needs a group`},
	{`symptom.metrics = [{ pattern = '(a)' }]`, `line 2: symptom.metrics: each metric needs a pattern, and above or below`},
	{`symptom.metrics = [{ pattern = '(a)', above = 2, below = 1 }]`, `line 2: symptom.metrics.above: can never hold`},
	{`symptom.metrics = [{ pattern = '(a)', above = nan }]`, `must be a finite number`},
	{`params.limit = { default = 1, min = 0, max = 2 }|symptom.metrics = [{ pattern = '(a)', above = "$limt" }]`, `did you mean "$limit"?`},
	{`params.mode = { default = "a", choices = ["a"] }|symptom.metrics = [{ pattern = '(a)', above = "$mode" }]`, `of a numeric parameter`},
	{`symptom.metrics = [{ pattern = '(a)', above = 1, relative_to = "defualt" }]`, `symptom.metrics.relative_to: unknown case; did you mean "default"?`},
	{`symptom.differs = { pattern = '(a)' }`, `line 2: symptom.differs: needs a pattern, and from`},

	{`[case]|name = "a"`, `line 2: case: must be written [[case]]`},
	{`[[case]]|role = "bug"`, `line 2: case.name: every case needs a name`},
	{`[[case]]|name = "../a"`, `line 3: case.name: use up to 64 letters`},
	{`[[case]]|name = "a"|[[case]]|name = "a"`, `line 5: case.name: two cases are named "a"`},
	{`[[case]]|name = "a"|role = "contorl"`, `line 4: case.role: unknown role; did you mean "control"?`},
	{`[[case]]|name = "default"|role = "control"`, `line 2: case: no case has role = "bug"`},
	{`clean_exit = 256`, `line 2: clean_exit: must be a status from 0 to 255`},
	{`stop_after = 2`, `line 2: stop_after: must be a time with its unit`},
	{`stop_after = "30s"`, `line 2: stop_after: must be shorter than the timeout, which is 30s`},
	{`symptom.any = [{ hang = true }]|[[case]]|name = "a"|stop_after = "1s"`, `line 5: case.stop_after: ends the program`},
	{`symptom = { crash = true, exit = 1 }`, `line 2: symptom: can never hold`},
	{`symptom = { crash = true, signal = "SIGTERM" }`, `SIGTERM is no crash`},
	{`symptom = { hang = true, any = [{ crash = true }] }`, `line 2: symptom.any: can never hold`},
	{`symptom.any = []`, `line 2: symptom.any: can never hold, because it is empty`},
	{`symptom.any = [{}]`, `line 2: symptom.any: is empty`},
	{`symptom.any = [{ any = [{ hang = true }] }]`, `cannot stand inside another`},
	{`symptom.any = [{ crahs = true }]`, `did you mean "crash"?`},
	{`symptom.memory = { of = "rss", above = "1MiB" }`, `line 2: symptom.memory.of: unknown kind of memory`},
	{`symptom.memory = { of = "gpu" }`, `line 2: symptom.memory: needs of and above`},
	{`symptom.memory = { of = "gpu", above = 128 }`, `a plain number needs relative_to`},
	{`symptom.memory = { of = "gpu", above = "128" }`, `must be a size with its unit`},
	{`symptom.memory = { of = "gpu", above = "1,5GiB" }`, `must be a size with its unit`},
	{`symptom.differs = { pattern = '(x)', from = "default", tolerance = -1 }`, `tolerance: must not be negative`},
	{`[[case]]|name = "a"|run = ""`, `line 2: case: case "a" has nothing to do`},
	{`[[case]]|name = "a"|run = ""|build = "make"|symptom.exit = 1`, `line 6: case.symptom: case "a" has no run command`},
	{`[[case]]|name = "a"|[[case]]|name = "b"|role = "control"|symptom.build_error = "x"`, `line 7: case.symptom: case "b" looks for a build error`},
	{`[[case]]|name = "a"|timeout = "5s"`, `line 4: case.timeout: belongs at the top level`},
}

func withRun(manifest string) string { return "run = 'x'\n" + strings.ReplaceAll(manifest, "|", "\n") }

func TestAManifestErrorNamesItsLineKeyAndRemedy(t *testing.T) {
	for _, c := range manifestErrors {
		_, err := repro.Load(reprotest.Files(repro.ManifestName, withRun(c.manifest)))
		if problem, ok := errors.AsType[*repro.Problem](err); !ok || problem.File != repro.ManifestName || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.90s\n got %.200v\nwant %s", c.manifest, err, c.want)
		}
	}
}

func TestTheHashCoversWhatAffectsARunAndNoProse(t *testing.T) {
	const base = "run = 'x'\nparams.n = { default = 1, min = 0, max = 5 }\n[[case]]\nname = 'a'\n"
	hash := func(manifest, code string) string { return reprotest.Load(t, manifest, "main.c", code).Hash }
	original := hash(base, "int x;")
	for manifest, same := range map[string]bool{
		"title = 'T'\nabout = 'A'\nsource = 'https://a.example'\n# remark\n" + base + "about = 'B'": true,
		strings.Replace(base, "max = 5", "max = 5, help = 'H'", 1):                                  true,
		"timeout = '30000ms'\nrepeat = 1\n" + base:                                                  true,

		"timeout = '31s'\n" + base: false, "needs = ['lib:m']\n" + base: false, "build = 'make'\n" + base: false,
		base + "env.A = '1'": false, base + "repeat = 2": false, base + "symptom.exit = 1": false,
		strings.Replace(base, "max = 5", "max = 6", 1): false,
	} {
		if got := hash(manifest, "int x;") == original; got != same {
			t.Errorf("same is %t for:\n%s", got, manifest)
		}
	}
	if hash(base, "int y;") == original || reprotest.Load(t, base, "other.c", "int x;").Hash == original {
		t.Error("the hash ignores a file's content or name")
	}
}

func TestTheManualsManifestsLoad(t *testing.T) {
	for _, page := range []string{"manifest.md", "writing-a-repro.md"} {
		text, err := os.ReadFile("../docs/" + page)
		examples := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(text, -1)
		if len(examples) == 0 {
			t.Fatalf("%s has no examples: %v", page, err)
		}
		for _, example := range examples {
			reprotest.Load(t, string(example[1]))
		}
	}
}

func TestARedirectionThatOnlyBashKnowsIsRefused(t *testing.T) {
	for manifest, want := range map[string]string{
		"\nrun = './main &> /dev/null'":                                  "repro.toml line 2: run: ",
		"run = 'x'\n[[case]]\nname = 'a'\nbuild = 'make &>>log || true'": "repro.toml line 4: case.build: ",
		`run = "bash -c './main &> log'"`:                                "",
		"run = './main >log 2>&1 & >ready; wait'":                        "",
	} {
		_, err := repro.DefaultLimits().Admit(repro.Files{repro.ManifestName: []byte(manifest)})
		if (err == nil) != (want == "") || err != nil && (!strings.HasPrefix(err.Error(), want) || !strings.Contains(err.Error(), "2>&1")) {
			t.Errorf("%q: got %v, want %q", manifest, err, want)
		}
	}
}
