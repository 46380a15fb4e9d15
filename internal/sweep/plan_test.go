package sweep_test

import (
	"fmt"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/sweep"
)

func TestTheDefaultListHasTheNewestPatchOfEachMinorRelease(t *testing.T) {
	plan := newPlan(t, reprotest.Load(t, manifest), sweep.Request{Package: "pocl"})
	listed := strings.Fields("12.10.0 12.4.1 12.4.10 13.0rc1 12.10.1.dev3 9 --index ../x 1.* 2.whl")
	got, err := plan.WithReleases(listed)
	if err != nil || fmt.Sprint(got.Values) != "[9 12.4.10 12.10.0]" || !plan.NeedsReleases() || got.NeedsReleases() {
		t.Errorf("got %q, %v", got.Values, err)
	}
	var many []string
	for minor := range 50 {
		many = append(many, fmt.Sprint("1.", minor))
	}
	if got, _ := plan.WithReleases(many); len(got.Values) != 32 || got.Values[0] != "1.18" {
		t.Errorf("of 50 releases it takes %q", got.Values)
	}
	if _, err := plan.WithReleases([]string{"1.0b1"}); err == nil {
		t.Error("a list with no release was taken")
	}
}

func TestANumberIsSweptOverItsEndsAndPowersOfTwo(t *testing.T) {
	for bounds, want := range map[string]string{
		"default = 3, min = 3, max = 20":       "[3 4 8 16 20]",
		"default = 0, min = -3, max = 4":       "[-3 -2 -1 0 1 2 4]",
		"default = 0.5, min = 0.2, max = 1.5":  "[0.2 0.25 0.5 1 1.5]",
		"default = 5, min = 5, max = 5":        "[5]",
		"default = 1, min = 1e-99, max = 1e99": "",
	} {
		r := reprotest.Load(t, "run = 'x'\nsymptom.hang = true\nparams.n = {"+bounds+"}")
		got := newPlan(t, r, sweep.Request{Param: "n"}).Values
		if want != "" && fmt.Sprint(got) != want || len(got) > 64 {
			t.Errorf("%s gives %v", bounds, got)
		}
	}
}

func TestThePackageIsVariedInEveryCaseThatDoesNotSetIt(t *testing.T) {
	r := reprotest.Load(t, `
run = "x"
needs = ["cuda"]
packages = ["pytorch=2.7.1=cpu*"]
pip = ["Jax[cuda12]>=0.5; os_name == 'posix'", "numpy>=2", "numpy<3"]
symptom.hang = true
case = [{ name = "old", role = "control", pip = ["numpy==1.26.4", "scipy[io]==1.9"] }]`)
	for name, want := range map[string][2]string{
		"jax":     {"Jax[cuda12]==2.1.*; os_name == 'posix' numpy>=2", "Jax[cuda12]==2.1.*"},
		"NumPy":   {"'posix' numpy==2.1.*]", "'posix' numpy==1.26.4 scipy"},
		"scipy":   {"scipy[io]==2.1.*", "scipy[io]==1.9"},
		"pytorch": {"[pytorch=2.1.*=cpu*]", "[pytorch=2.1.*=cpu*]"},
		"pocl":    {"cpu* pocl=2.1]", "cpu* pocl=2.1]"},
	} {
		variant, err := newPlan(t, r, sweep.Request{Package: name}).Variant(r, nil, "2.1")
		if err != nil {
			t.Fatal(err)
		}
		for i, c := range variant.Repro.Cases {
			if got := fmt.Sprint(c.Packages); !strings.Contains(got, want[i]) {
				t.Errorf("over %s, %s has %s, want %s", name, c.Name, got, want[i])
			}
		}
	}
	variant, _ := newPlan(t, r, sweep.Request{Package: "cuda"}).Variant(r, nil, "12.4")
	if variant.Repro != r || variant.Toolkit != "12.4" {
		t.Errorf("over the toolkit: %+v", variant)
	}
}

func TestABadRequestIsRefusedWithItsCause(t *testing.T) {
	r := reprotest.Load(t, manifest+"[[case]]\nname = 'own'\npip = ['torch==2.7']")
	versions := func(values ...string) sweep.Request { return sweep.Request{Package: "pocl", Values: values} }
	for want, request := range map[string]sweep.Request{
		"either a package or":      {},
		"or a parameter":           {Package: "pocl", Param: "n"},
		"unknown parameter":        {Param: "m"},
		"from 1 to 1000":           {Param: "n", Values: []string{"0"}},
		"a name alone":             {Package: "pocl=5"},
		`not "other::pocl"`:        {Package: "other::pocl"},
		"cuda-version":             {Package: "cuda"},
		"sets its own torch":       {Package: "torch"},
		`">=5" is not a bare`:      versions(">=5"),
		`"5.0 --x" is not a bare`:  versions("5.0 --x"),
		`"" is not a bare`:         versions("5.0", ""),
		"5 stands for its newest":  versions("5.1", "5"),
		"there are 65, and the li": versions(make([]string, 65)...),
	} {
		if _, err := sweep.New(r, nil, request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", request, err, want)
		}
	}
	if _, err := sweep.New(reprotest.Load(t, "run = 'x'"), nil, versions("5.0")); err == nil {
		t.Error("a repro with no symptom can be swept")
	}
}
