package pkgspec

import (
	"cmp"
	"strings"
	"testing"
)

func TestVersionsAreOrderedAsTheirToolsOrderThem(t *testing.T) {
	ascending := strings.Fields(`0.9 1.1.1 1.1.1w 2.0.dev1 2.0a1 2.0b2 2.0rc1 2.0RC10 2.0 2.0.post1 2.0.1 12.4 12.10
		99999999999999999999999 1!0.1`)
	for i, a := range ascending {
		for j, b := range ascending {
			if got := Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%s, %s) = %d", a, b, got)
			}
		}
	}
	if Compare("5", "5.0.0") != 0 {
		t.Error("zeros at the end count")
	}
}

func TestASpecTakesAnotherVersionAndKeepsTheRest(t *testing.T) {
	for _, c := range []struct {
		source              Source
		spec, version, want string
	}{
		{Conda, "pocl", "5.0", "pocl=5.0"},
		{Conda, "python >=3.9,<3.12", "3.13", "python=3.13"},
		{Conda, "python 3.*", "3.13", "python=3.13"},
		{Conda, "libxml2=2.*", "2.9", "libxml2=2.9"},
		{Conda, "pytorch 2.7.* *cpu*", "2.6", "pytorch=2.6.*=*cpu*"},
		{Conda, "pocl=5.0=h03a6ac1_2", "6.0", "pocl=6.0"},
		{Pip, "jax[cuda12] >=0.5 ; os_name == 'posix'", "0.6", "jax[cuda12]==0.6.*; os_name == 'posix'"},
		{Pip, "torch<3", "2.8.0rc1", "torch==2.8.0rc1"},
	} {
		if got := c.source.WithVersion(c.spec, c.version); got != c.want || c.source.Check(got) != nil {
			t.Errorf("%q at %s is %q, want %q", c.spec, c.version, got, c.want)
		}
	}
}
