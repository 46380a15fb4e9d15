package repro_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestASpecIsANameWithBoundsAndNothingElse(t *testing.T) {
	load := func(key, spec string) error {
		_, err := repro.Load(reprotest.Files(repro.ManifestName, fmt.Sprintf("run = 'x'\n%s = [\n  'fine',\n  %q,\n]", key, spec)))
		return err
	}
	for key, specs := range map[string][]string{
		"packages": {"pocl", "pocl=6.0", " pocl >=5, <7 ", "pocl 6.*", "pytorch=2.7.1=cpu*", "gcc_linux-64 13.* *_0", "a=1|2", "_openmp_mutex"},
		"pip":      {"torch==2.7.1+cu126", "numpy >=1.2, <2", "jax[cuda12]~=0.5", "ruamel.yaml", `a; os_name == "posix"`},
	} {
		for _, spec := range specs {
			if err := load(key, spec); err != nil {
				t.Error(err)
			}
		}
	}
	for _, key := range []string{"packages", "pip"} {
		for _, spec := range []string{
			"", "nvidia::cuda", "--index-url=x", "-e .", ".", "a @ https://example.org/a.whl", "./a", "a-1.0-py3-none-any.whl",
			"a-1-0.conda", "a-1.tar.bz2", "list.txt", "a[channel=other]", "a b c d", "a==1 --pre", "a\n-c other", "a==$V", "a>",
		} {
			if err := load(key, spec); err == nil || !strings.Contains(err.Error(), "line 4: "+key+": ") {
				t.Errorf("%s = %q gave %v", key, spec, err)
			}
		}
	}
}

func TestACaseReplacesThePackageOfThatNameAndAddsTheRest(t *testing.T) {
	r := reprotest.Load(t, `run = 'x'
packages = ["python=3.11"]
pip = ["typing_extensions>=4", "numpy"]
case = [{ name = "old", role = "control", pip = ["Typing.Extensions==3.7", "six"] }]`)
	old := r.Cases[1].Packages
	if !slices.Equal(old.Pip, []string{"numpy", "Typing.Extensions==3.7", "six"}) ||
		!slices.Equal(old.Names(), []string{"python", "numpy", "typing-extensions", "six"}) ||
		!slices.Equal(r.Cases[0].Packages.Pip, []string{"typing_extensions>=4", "numpy"}) {
		t.Errorf("got %+v", r.Cases)
	}
}

func TestALockHoldsOnlyBareNamesAndVersions(t *testing.T) {
	good := repro.Pin{Name: "pocl", Version: "1!6.0+local", Build: "h1_2", SHA256: strings.Repeat("a", 64)}
	if err := (repro.Lock{Conda: []repro.Pin{good}}).Check(); err != nil {
		t.Error(err)
	}
	for _, pin := range []repro.Pin{
		{Name: "other::pocl", Version: "1"}, {Name: "a.whl", Version: "1"}, {Name: "-e", Version: "1"}, {Name: "a"},
		{Name: "a", Version: "1 @ x"}, {Name: "a", Version: "1", Build: "*"}, {Name: "a", Version: "1", SHA256: "x"},
	} {
		if (repro.Lock{Pip: []repro.Pin{pin}}).Check() == nil {
			t.Errorf("%+v passed", pin)
		}
	}
}

func TestOnlyDeclaredSoftwareSplitsARow(t *testing.T) {
	run := func(declared, seen []repro.Software) repro.Result {
		record := reprotest.Script{
			Repro:    reprotest.Load(t, "run = 'x'"),
			Attempts: attempts{"default": {{End: repro.End{Seen: seen}}}},
		}.Record(t)
		record.Steps[0].Declared = declared
		return record.Result()
	}
	old, recent := []repro.Software{{Name: "numpy", Version: "1.26.4"}}, []repro.Software{{Name: "numpy", Version: "2.4.0"}}
	sampled := []repro.Software{{Name: "six", Version: "1.0"}, {Name: "NumPy", Version: "1.26"}}
	if got := fmt.Sprint(run(old, sampled).Cases[0].Software); got != "[numpy 1.26.4 six 1.0]" {
		t.Errorf("the software is %s", got)
	}
	if run(old, nil).Setup() != run(old, sampled).Setup() || run(old, nil).Setup() == run(recent, nil).Setup() {
		t.Error("a row must follow the declared software alone")
	}
	if plain := run(nil, sampled); plain.Setup() != plain.Machine.Configuration() {
		t.Errorf("with nothing declared the setup is %s", plain.Setup())
	}
}
