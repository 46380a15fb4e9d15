package packages

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/repro"
)

func TestAPackagesScriptReachesNothingButItsEnvironment(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	var connections atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { connections.Add(1) }))
	defer server.Close()
	secret := filepath.Join(os.Getenv("HOME"), "secret")
	writeLines(secret, []string{"the owner's"})
	t.Setenv("OWNERS_TOKEN", "the owner's")
	mirror.Add(pkg{Name: "lib", Version: "1"}, pkg{Name: "other", Version: "1"})
	in := newInstaller(t, Config{})
	other := install(t, in, conda("other"), nil)

	script := fmt.Sprintf(`exec >$PREFIX/found 2>/dev/null
		printf %%s "$OWNERS_TOKEN"
		bash -c 'printf "GET / HTTP/1.0\r\n\r\n" >/dev/tcp/%s && echo network'
		cat %s "%s/share/other"
		ls /downloads/lib-*/package/share
		for file in /downloads/*/package/share/* /tmp/packages/*/share/* /install/micromamba; do
			(echo changed >$file) && echo wrote $file
		done
		echo changed >>$PREFIX/share/lib
		mkfifo $PREFIX/pipe`,
		strings.Replace(server.Listener.Addr().String(), ":", "/", 1), secret, other.Mount.From)
	mirror.Add(pkg{Name: "nosy", Version: "1", Depends: []string{"lib"}, PostLink: script})
	env := install(t, in, conda("nosy"), nil)
	wantOutput(t, in, env, "cat /env/found /env/share/lib; find /env -type p", "lib\n1changed")
	wantOutput(t, in, install(t, in, conda("lib"), nil), "cat /env/share/lib", "1")
	if connections.Load() > 0 {
		t.Error("the script reached the server")
	}
}

func TestNoCommandCanChangeAFinishedEnvironment(t *testing.T) {
	mirrorWithApp(t)
	in := newInstaller(t, Config{})
	env := install(t, in, conda("app"), nil)
	run(t, in, env, "echo 2 >/env/share/lib; touch /env/new; rm /env/bin/app")
	wantOutput(t, in, env, "app; ls -d /env/new /downloads 2>/dev/null", "1.10")
}

func TestNoAddressCredentialOrPathGetsOut(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	mirror.AddPython()
	// The script copies all that it can see into the environment.
	const spy = "(env; find /downloads /install /tmp; grep -rsIh '' /downloads /install /tmp) >/env/seen 2>&1"
	mirror.Add(pkg{Name: "spy", Version: "1", PostLink: spy + "; true"})
	mirror.AddWheels(wheel{Name: "app", Version: "1", Files: map[string]string{
		"app-1.dist-info/entry_points.txt": "[console_scripts]\napp = app:main\n",
	}})
	server := mirror.Serve()
	in := newInstaller(t, Config{})
	var public strings.Builder
	env := must(in.Install(t.Context(), repro.Packages{Conda: []string{"spy"}, Pip: []string{"app"}}, nil, &public))
	defer env.Close()
	public.Write(must(json.Marshal([]any{env.Lock, env.Activate(nil)})))
	filepath.WalkDir(env.Mount.From, func(name string, entry fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(name)
		if entry.Type().IsRegular() {
			public.Write(text)
		}
		return nil
	})
	if !strings.Contains(public.String(), "repodata_record.json") || !strings.Contains(public.String(), "Linking") {
		t.Error("the spy saw nothing, or there was no progress")
	}

	mirror.Add(pkg{Name: "refused", Version: "1"})
	mirror.AddWheels(wheel{Name: "refused", Version: "1"})
	fmt.Fprintln(&public, wantFailure(t, in, pip("unheard-of"), Unsolvable, "unheard-of was not found"))
	for _, refused := range []string{"refused-1", "/"} {
		mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			refuse := strings.Contains(r.URL.Path, refused)
			if refuse {
				w.WriteHeader(http.StatusForbidden)
			}
			return refuse
		})
		fmt.Fprintln(&public, wantFailure(t, in, conda("refused"), Download, "status 403"))
		fmt.Fprintln(&public, wantFailure(t, in, pip("refused"), Download, "status 403"))
	}
	_, port, _ := strings.Cut(server.Listener.Addr().String(), ":")
	for _, secret := range []string{packagetest.Password, "ann:", "127.0.0.1", ":" + port, t.Name()} {
		if at := strings.Index(public.String(), secret); at >= 0 {
			t.Errorf("%q got out: %.200q", secret, public.String()[max(0, at-100):])
		}
	}
}
