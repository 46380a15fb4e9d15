package propose_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gpurepro/internal/propose"
	"gpurepro/internal/reprotest"
)

func TestPackagesComeFromImportsAndLists(t *testing.T) {
	const list = "# pins\nnumpy==1.26.4  # not 2\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(list, "\n", "\r\n"))
	var frozen string
	for i := range 150 {
		frozen += fmt.Sprintf("p%d==1\n", i)
	}
	for _, c := range []struct {
		files []string
		want  string // needs, conda packages and pip packages
		notes []string
	}{
		{
			files: []string{"a.py", "import os, torch.nn as nn\nimport triton\ntorch.ones(1, device='cuda:0')"},
			want:  `[nvidia cmd:cc] [] ["torch"]`,
		},
		{files: []string{"a.py", "import torch  # on cuda"}, want: `[] [] ["torch"]`},
		{files: []string{"a.py", "import torch\ntorch.ones(1).cuda()"}, want: `[nvidia] [] ["torch"]`},
		{files: []string{"a.py", "import cupy, pyopencl"}, want: `[nvidia opencl] ["cupy"] ["pyopencl"]`},
		{files: []string{"a.py", "import torch\ntorch.cuda", "k.cu", ""}, want: `[cuda] [] ["torch"]`},
		{
			files: []string{
				"a.py", "from PIL import Image\nfrom . import x\nimport yaml, lib.util, reqests\ndef f():\n  import sklearn",
				"yaml.py", "", "lib/util.py", "",
			},
			want: `[] [] ["pillow" "scikit-learn"]`, notes: []string{"import of reqests."},
		},
		{files: []string{"a.py", "#\rimport torch", "requirements.txt", "# a\rnumpy<2\r"}, want: `[] [] ["numpy<2" "torch"]`},
		{files: []string{"a.py", "", "environment.yml", "```yaml\ndependencies:\u00a0[pocl]\n```"}, want: `[] ["pocl"] []`},
		{files: []string{"a.py", "import numpy", "requirements.txt", utf16}, want: `[] [] ["numpy==1.26.4"]`},
		{files: []string{"a.py", "import numpy", "requirements.txt", "\ufeff" + list}, want: `[] [] ["numpy==1.26.4"]`},
		{
			files: []string{
				"a.py", "import torch, cupy, scipy, mine",
				"requirements.txt", "--extra-index-url https://ann:hunter2@example.org/simple\n-r more/base.txt\n" +
					"torch==2.1.0+cu118 \\\n  --hash=sha256:ab \\\n  --hash=sha256:cd\n-e .\n-r gone.txt\nMine (>=1)\n" +
					"x @ git+https://example.org/x#egg=x\ncolorama; os_name == 'nt'",
				"more/base.txt", "cupy-cuda12x\n-r ../requirements.txt",
			},
			want: `[nvidia] [] ["cupy-cuda12x" "torch==2.1.0" "Mine>=1" "colorama; os_name == 'nt'" "scipy"]`,
			notes: []string{
				"--extra-index-url https://…example.org/simple", "+cu118", "hashes", "-e .", "gone.txt", "example.org/x#egg",
			},
		},
		{
			files: []string{"a.py", "import torch", "environment.yml", "name: a\nchannels: [pytorch, conda-forge]\n" +
				"dependencies:\n- python=3.10\n- pytorch=2.1=py3_0\n- conda-forge::pocl\n- nvidia::cuda\n- pip\n" +
				"- pip:\n  - einops>=0.7\n  - --pre\n"},
			want:  `[] ["python=3.10" "pytorch=2.1" "pocl"] ["einops>=0.7"]`,
			notes: []string{"from pytorch.", "nvidia::cuda", "--pre"},
		},
		{
			files: []string{"a.py", "import numpy", "environment.yml", "dependencies: [a"},
			want:  `[] [] ["numpy"]`, notes: []string{"environment.yml, which cannot be read"},
		},
		{
			files: []string{"a.py", "# /// script\r\n# requires-python = '>= 3.12'\r\n# dependencies = [\r\n" +
				"#   'numpy<2',\r\n# ]\r\n#\r\n# [tool.uv]\r\n# x = 1\r\n# ///\r\nimport numpy"},
			want: `[] ["python>=3.12"] ["numpy<2"]`, notes: []string{"[tool.uv]"},
		},
		{
			files: []string{"a.py", "import p7", "requirements.txt", frozen},
			want:  `[] [] ["p7==1"]`, notes: []string{"of the 150"},
		},
	} {
		manifest, r := proposed(t, reprotest.Files(c.files...))
		packages := r.Cases[0].Packages
		if got := fmt.Sprintf("%v %q %q", r.Needs, packages.Conda, packages.Pip); got != c.want {
			t.Errorf("\ngot  %s\nwant %s", got, c.want)
		}
		for _, note := range c.notes {
			if !strings.Contains(manifest, note) {
				t.Errorf("there is no note on %q in\n%s", note, manifest)
			}
		}
	}
}

func TestAListOfPackagesThatIsNotInstalledGetsAWarning(t *testing.T) {
	for manifest, want := range map[string]int{
		"run = 'x'": 2, "run = 'x'\npip = ['a']": 0, "run = 'pip install --no-index -r requirements.txt'": 1,
	} {
		r := reprotest.Load(t, manifest, "requirements.txt", "a", "environment.yml", "", "docs/requirements.txt", "")
		if got := propose.Warnings(r); len(got) != want {
			t.Errorf("%q gave %q", manifest, got)
		}
	}
}
