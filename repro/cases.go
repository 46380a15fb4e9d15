package repro

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommandBytes is well inside what exec takes for one argument or variable.
const maxCommandBytes = 32 << 10

// maxCaseNameLength is not in the pattern, where counting letters would keep megabytes of memory.
const maxCaseNameLength = 64

var (
	caseName     = regexp.MustCompile(`^[\pL\pN][\pL\pN ._+=-]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)
)

// sharedKeys may stand at the top level and in a case.
var sharedKeys = strings.Fields("build run env repeat symptom clean_exit stop_after warm packages pip artifacts")

const defaultCase = "default"

// caseTables adds the default bug case, which has only the top level's settings, unless the
// manifest has a bug case of its own.
func caseTables(top table) []table {
	tables := top.tables("case", "written [[case]], with double brackets")
	for _, t := range tables {
		t.allow(append([]string{"name", "role", "about"}, sharedKeys...)...)
	}
	if slices.ContainsFunc(tables, func(t table) bool { return parseRole(t) == Bug }) {
		return tables
	}
	if len(tables) > 0 {
		nameTaken := slices.ContainsFunc(tables, func(t table) bool { return t.values["name"] == defaultCase })
		if nameTaken || !top.has("run") && !top.has("build") {
			top.fail("case", `no case has role = "bug"`)
		}
		top.doc.use(featureDefaultCase)
	}
	return slices.Insert(tables, 0, table{values: map[string]any{"name": defaultCase}, doc: top.doc})
}

func parseCases(top table, params []Param, timeout time.Duration) []Case {
	tables := caseTables(top)
	known := scope{params: params}
	for _, t := range tables {
		known.cases = append(known.cases, parseCaseName(t, known.cases))
	}
	shared := inherit(Case{Repeat: 1}, top, known)
	var cases []Case
	var bugSymptoms []Symptom
	for i, t := range tables {
		c := inherit(shared, t, known)
		c.Name, c.Role, c.About = known.cases[i], parseRole(t), t.text("about", "")
		checkCommands(t, c)
		if c.Role == Bug {
			bugSymptoms = appendNew(bugSymptoms, c.Symptoms)
		}
		cases = append(cases, c)
	}
	for i, t := range tables {
		if cases[i].Role != Bug && !t.has("symptom") {
			cases[i].Symptoms = bugSymptoms
		}
		if t.has("stop_after") {
			checkStopAfter(t, cases[i], timeout)
		} else {
			checkStopAfter(top, cases[i], timeout)
		}
	}
	return cases
}

func appendNew(symptoms, more []Symptom) []Symptom {
	for _, s := range more {
		if !slices.ContainsFunc(symptoms, func(other Symptom) bool { return reflect.DeepEqual(other, s) }) {
			symptoms = append(symptoms, s)
		}
	}
	return symptoms
}

// inherit overrides c with the settings that the top level and a case share.
func inherit(c Case, t table, known scope) Case {
	c.Build = parseCommand(t, "build", c.Build)
	c.Run = parseCommand(t, "run", c.Run)
	c.Env = parseEnv(t.table("env"), c.Env)
	c.Repeat = int(get(t, "repeat", int64(c.Repeat), "a whole number"))
	if c.Repeat < 1 {
		t.fail("repeat", "must be at least 1")
	}
	c.CleanExit = int(get(t, "clean_exit", int64(c.CleanExit), "a status from 0 to 255"))
	if c.CleanExit < 0 || c.CleanExit > 255 {
		t.fail("clean_exit", "must be a status from 0 to 255")
	}
	c.StopAfter = cmp.Or(t.duration("stop_after"), c.StopAfter)
	c.Warm = t.flag("warm", c.Warm)
	if t.has("artifacts") {
		c.Artifacts = parseArtifacts(t)
	}
	c.Packages = parsePackages(t, c.Packages)
	if t.has("symptom") {
		c.Symptoms = []Symptom{parseSymptom(t.table("symptom"), known)}
	}
	return c
}

func parseCaseName(t table, taken []string) string {
	name := t.text("name", "")
	switch {
	case name == "":
		t.fail("name", "every case needs a name")
	case !caseName.MatchString(name) || utf8.RuneCountInString(name) > maxCaseNameLength:
		t.fail("name", "use up to 64 letters, digits, spaces and . _ + = -, starting with a letter or digit")
	case slices.Contains(taken, name):
		t.fail("name", "two cases are named %q", name)
	}
	return name
}

func parseRole(t table) Role {
	roles := []string{string(Bug), string(Control), string(Workaround)}
	role := t.text("role", string(Bug))
	if !slices.Contains(roles, role) {
		t.fail("role", "unknown role; %s", didYouMean(role, roles))
	}
	return Role(role)
}

func parseCommand(t table, key, inherited string) string {
	command := strings.TrimSpace(t.text(key, inherited))
	if len(command) > maxCommandBytes {
		t.fail(key, "is longer than %s; move it into a script", Size(maxCommandBytes))
	}
	return command
}

// redirectsAsBash finds &>, which dash takes without complaint to mean something else.
func redirectsAsBash(command string) (found bool) {
	if !strings.Contains(command, "&>") {
		return false
	}
	script, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(command), "")
	if err != nil {
		return false // the shell will say what is wrong
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		if redirect, ok := node.(*syntax.Redirect); ok {
			found = found || redirect.Op == syntax.RdrAll || redirect.Op == syntax.AppAll
		}
		return !found
	})
	return found
}

func checkCommands(t table, c Case) {
	if c.Build == "" && c.Run == "" {
		t.fail("", `case %q has nothing to do; give it run = "…" or build = "…"`, c.Name)
	}
	if c.Role != Bug && !t.has("symptom") {
		return
	}
	for _, s := range c.Conditions() {
		if s.BuildError != "" && c.Build == "" {
			t.fail("symptom", "case %q looks for a build error, but has no build command", c.Name)
		}
		if s.needsRun() && c.Run == "" {
			t.fail("symptom", "case %q has no run command, so its symptom can only be a build_error", c.Name)
		}
	}
}

// checkStopAfter takes the table that set the key, so that a problem names its line.
func checkStopAfter(t table, c Case, timeout time.Duration) {
	switch {
	case c.StopAfter == 0:
	case slices.ContainsFunc(c.Conditions(), func(s Symptom) bool { return s.Hang }):
		t.fail("stop_after", "ends the program of case %q before it can hang; remove it, or hang", c.Name)
	case c.StopAfter >= timeout:
		t.fail("stop_after", "must be shorter than the timeout, which is %s", timeout)
	}
}

func parseEnv(t table, inherited map[string]string) map[string]string {
	env := map[string]string{}
	maps.Copy(env, inherited)
	for _, name := range t.keys() {
		if !variableName.MatchString(name) {
			t.fail(name, "is not a valid name for an environment variable")
		}
		if number, ok := t.values[name].(int64); ok {
			env[name] = fmt.Sprint(number)
		} else {
			env[name] = t.text(name, "")
		}
		if len(env[name]) > maxCommandBytes {
			t.fail(name, "is longer than %s", Size(maxCommandBytes))
		}
	}
	return env
}
