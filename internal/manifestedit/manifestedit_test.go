package manifestedit

import (
	"strings"
	"testing"

	"gpurepro/repro"
)

func TestEditsKeepTheLayout(t *testing.T) {
	crash := repro.Symptom{Output: `it's \d+`, Crash: true}
	for name, test := range map[string]struct {
		before, after string
		edit          func(*Manifest)
	}{
		"a value changes where it stands": {
			before: "repeat   = 2 # flaky\nrun = 'x'\n",
			after:  "repeat   = 50 # flaky\nrun = 'x'\n",
			edit:   func(m *Manifest) { m.Top().Set("repeat", 50) },
		},
		"a new key goes above the tables": {
			before: "run = 'x' # go\n\n# The bug.\n[symptom]\nhang = true\n",
			after:  "run = 'x' # go\npip = ['a', 'b']\n\n# The bug.\n[symptom]\nhang = true\n",
			edit:   func(m *Manifest) { m.Top().Set("pip", []string{"a", "b"}) },
		},
		"a file from Windows gives the same": {
			before: "\ufeffrun = 'x'\r\nwarm = true",
			after:  "run = 'x'\nwarm = true\nrepeat = 2\n",
			edit:   func(m *Manifest) { m.Top().Set("repeat", 2) },
		},
		"a new symptom goes above the cases": {
			before: "run = 'x'\n\n# First.\n[[case]]\nname = 'a'\n",
			after:  "run = 'x'\n\n[symptom]\noutput = \"it's \\\\d+\"\ncrash = true\n\n# First.\n[[case]]\nname = 'a'\n",
			edit:   func(m *Manifest) { m.Top().SetSymptom(crash) },
		},
		"a symptom keeps its header": {
			before: "# The bug.\n[symptom] # here\nhang = true\n\n[symptom.differs]\nfrom = 'a'\n",
			after:  "# The bug.\n[symptom] # here\nexit = 0\n",
			edit:   func(m *Manifest) { m.Top().SetSymptom(repro.Symptom{Exit: "0"}) },
		},
		"a case goes with its comment and its tables": {
			before: "run = 'x'\n\n# A.\n[[case]]\nname = 'a'\n[case.env]\nX = 1\n\n# B.\n[[case]]\nname = 'b'\n",
			after:  "run = 'x'\n\n# B.\n[[case]]\nname = 'b'\n",
			edit:   func(m *Manifest) { m.RemoveCases("a") },
		},
		"a list of cases keeps one to a line": {
			before: "case = [\n  { name = 'a' }, # A\n  { name = 'b' } # B\n]\n",
			after:  "case = [\n  { name = 'b' }, # B\n  { name = 'c', role = 'control' }\n]\n",
			edit:   func(m *Manifest) { m.AddCase("c", repro.Control); m.RemoveCases("a") },
		},
		"an inline key takes its comma along": {
			before: "case = [{ name = 'a', repeat = 2 }, { repeat = 2, name = 'b' }]\n",
			after:  "case = [{ name = 'a' }, { name = 'b' }]\n",
			edit:   func(m *Manifest) { m.Case("a").Remove("repeat"); m.Case("b").Remove("repeat") },
		},
		"a fraction's default stays a fraction": {
			before: "params.x = { default = 0.5, min = 0, max = 9 }\n",
			after:  "params.x = { default = 2.0, min = 0, max = 9 }\n",
			edit:   func(m *Manifest) { m.SetDefault(repro.Param{Name: "x"}, "2") },
		},
	} {
		m := New([]byte(test.before))
		test.edit(m)
		if got, err := m.Text(); err != nil || string(got) != test.after {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", name, err, got, test.after)
		}
	}
}

func TestEditsStopAtTheFirstError(t *testing.T) {
	for text, want := range map[string]string{"run = ": "editing repro.toml", "run = 'x'\n": `no [[case]] named "a"`} {
		m := New([]byte(text))
		m.Case("a").SetSymptom(repro.Symptom{Hang: true})
		m.Top().SetSymptom(repro.Symptom{Hang: true})
		m.AddCase("b", repro.Control).Set("run", "y")
		m.RemoveCases("a")
		if got, err := m.Text(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(string(got), "hang") {
			t.Errorf("%q became %q, with %v", text, got, err)
		}
	}
}

func TestATableTellsWhatItSetsItself(t *testing.T) {
	m := New([]byte("pip = ['a']\n[[case]]\nname = 'x'\nrun = 'go'\n"))
	own := m.Case("x")
	line, column := own.Position("run")
	if own.Has("pip") || !own.Has("run") || strings.Join(m.Top().Texts("pip"), "") != "a" || line != 4 || column != 10 {
		t.Errorf("the case has %v, and its run ends at %d:%d", own.values(), line, column)
	}
}
