package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
)

// history makes a library whose bug came with the third of five commits, and an ignored build of the last.
const history = `mkdir -p project/src && cd project && git init -q
	printf '*.o\n.env\n' >.gitignore
	printf 'lib.o: src/lib.c\n\tcc -c src/lib.c\n' >Makefile
	printf '#include "lib.h"\nint status(void) { return STATUS; }\n' >src/lib.c
	for n in 1 2 3 4 5; do
		echo "#define STATUS ($n >= 3)" >src/lib.h
		git add . && git -c user.name=test -c user.email=test@example.com commit -qm "change $n"
	done
	make -s && echo secret >.env
	write() { # takes the folder, its build command and the start of its program
		mkdir -p "$1"
		printf "build = '%s'\nrun = './a.out'\nsymptom.exit = 1\n" "$2" >"$1/repro.toml"
		printf '%s\nint main(void) { return STATUS; }\n' "$3" >"$1/main.c"
	}
`

// inRepository runs a script in a new repository, with gpurepro on the PATH.
func inRepository(t *testing.T, script string) invocation {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	cmd := command(t, "sh", "-ec", history+script)
	cmd.Dir = t.TempDir()
	programs := t.TempDir()
	orFail(t, os.Symlink(testbed.Binary(t), filepath.Join(programs, "gpurepro")))
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL=/dev/null", "PATH="+programs+":"+os.Getenv("PATH"))
	return invoke(t, cmd)
}

func TestGitBisectFindsABugInTheRepositoryThatAReproUses(t *testing.T) {
	for way, setUp := range map[string]string{
		"a relative include": `write $bug 'cc main.c' '#include "../src/lib.h"'`,
		"an include path":    `write $bug 'cc -I.. main.c' '#include <src/lib.h>'`,
		"its Makefile":       `write $bug 'make -C .. && cc -DSTATUS="status()" main.c ../lib.o' 'int status(void);'`,
		"links": `write $bug 'cc main.c' '#include "lib.h"
			#include "all/lib.h"'; ln -s ../src/lib.h $bug; ln -s "$PWD/src" $bug/all`,
		"an absolute path": `bug=../far/away; write $bug "cc -I$PWD/src main.c" '#include <lib.h>'`,
		"a search path":    `write $bug 'cc main.c' '#include <lib.h>'; echo "env.CPATH = '$PWD/src'" >>$bug/repro.toml`,
		"from beside it":   `bug=../my-bug; write $bug 'cc main.c' '#include "../project/src/lib.h"'`,
	} {
		t.Run(way, func(t *testing.T) {
			got := inRepository(t, "bug=my-bug/\n"+setUp+`
				git bisect start HEAD HEAD~4
				git bisect run gpurepro run $bug --expect not-reproduced
				git diff --exit-code
				git bisect log`)
			if !strings.HasSuffix(got.stdout, "] change 3\n") || strings.Contains(got.stdout, "git bisect skip") {
				t.Error(got)
			}
		})
	}
}

func TestARepositoryIsShownOnlyWhenAskedAndWithoutItsSecrets(t *testing.T) {
	const setUp = `write my-bug 'cc main.c' '#include "../src/lib.h"'` + "\n"
	wantPrinted(t, inRepository(t, setUp+"gpurepro run my-bug"), "Verdict: inconclusive", "add --in-repository")

	got := inRepository(t, setUp+`echo "run = 'pwd; ls -A . ..; cat ../.env'" >my-bug/repro.toml
		gpurepro run my-bug --in-repository --verbose --out ../result.json || gzip -dcf ../result.json`)
	wantPrinted(t, got, "/repro/my-bug", "Makefile", "among the files of a repository")
	for _, hidden := range []string{"secret", "lib.o", ".git ", "/project", "#define STATUS"} {
		if strings.Contains(got.String(), hidden) {
			t.Errorf("%q shows in %s", hidden, got)
		}
	}

	const bundle = `write bundle/repro 'cc main.c' '#include "../../src/lib.h"'; touch bundle/run.sh
		git bisect start HEAD HEAD~4` + "\n"
	wantPrinted(t, inRepository(t, bundle+"gpurepro run bundle"), "Verdict: inconclusive")
	wantPrinted(t, inRepository(t, bundle+"gpurepro run bundle --in-repository"), "a folder of your own")
	wantPrinted(t, inRepository(t, setUp+"ln -s /etc/hostname my-bug; gpurepro run my-bug --in-repository"), "is a link")
}

func TestAPermalinkNeverSeesTheRepository(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	link := server.Submit("run = 'cat ../src/lib.h src/lib.h'\nsymptom.output = 'STATUS'").URL
	const bisecting = "git bisect start HEAD HEAD~4; gpurepro run "
	wantPrinted(t, inRepository(t, bisecting+link), "Verdict: inconclusive")
	wantPrinted(t, inRepository(t, bisecting+link+" --in-repository"), "a folder of your own")
}
