// Package packagetest makes conda channels and wheel indexes for tests, and points the real tools at them.
package packagetest

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// Password is in the address of a served Mirror.
const Password = "hunter2secret"

// Lacks skips a test that cannot run here. In CI it fails it, since nobody would notice the skip.
func Lacks(t testing.TB, reason any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// NeedMicromamba ends a test on a machine without it.
func NeedMicromamba(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("micromamba"); err != nil {
		Lacks(t, "micromamba is not installed")
	}
}

// NeedUV puts the uv of scripts/setup.sh on the PATH, and ends a test on a machine with none.
func NeedUV(t testing.TB) {
	t.Helper()
	for folder, _ := os.Getwd(); len(folder) > 1; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			t.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Join(folder, ".tools", "uv", "bin"))
		}
	}
	if _, err := exec.LookPath("uv"); err != nil {
		Lacks(t, "uv is not installed; scripts/setup.sh test gets it")
	}
}

// A Mirror stands for conda-forge and PyPI until its test ends.
type Mirror struct {
	Folder   string
	Address  string // with the password, once it is served
	Requests atomic.Int64

	t         testing.TB
	records   map[string]any
	intercept atomic.Pointer[Interceptor]
}

// An Interceptor returns true if it has answered the request.
type Interceptor func(http.ResponseWriter, *http.Request) bool

// NewMirror makes an empty mirror on disk, and puts it in place of the owner's settings.
func NewMirror(t testing.TB) *Mirror {
	NeedMicromamba(t)
	m := &Mirror{Folder: t.TempDir(), t: t, records: map[string]any{}}
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if strings.HasPrefix(name, "CONDA") || strings.HasPrefix(name, "MAMBA") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "") // so that it is restored
			os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("UV_NO_CONFIG", "1")
	t.Setenv("UV_HTTP_RETRIES", "0")
	t.Setenv("MAMBA_MAX_RETRIES", "0")
	m.writeIndex()
	m.use("file://" + m.Folder)
	return m
}

func (m *Mirror) use(address string) {
	m.Address = address
	m.t.Setenv("MAMBA_CHANNEL_ALIAS", address)
	m.t.Setenv("UV_DEFAULT_INDEX", address+"/simple")
}

// Serve moves the mirror to a server on loopback, which wants a password.
func (m *Mirror) Serve() *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.Requests.Add(1)
		if _, password, _ := r.BasicAuth(); password != Password {
			w.WriteHeader(http.StatusUnauthorized)
		} else if intercept := m.intercept.Load(); intercept == nil || *intercept == nil || !(*intercept)(w, r) {
			w.Header().Set("Cache-Control", "max-age=0")
			r.Header.Del("If-Modified-Since") // a test changes files within one second
			http.FileServer(http.Dir(m.Folder)).ServeHTTP(w, r)
		}
	}))
	m.t.Cleanup(server.Close)
	m.use(strings.Replace(server.URL, "//", "//ann:"+Password+"@", 1))
	return server
}

// Intercept shows each later request to f first, or to nothing if f is nil.
func (m *Mirror) Intercept(f Interceptor) { m.intercept.Store(&f) }

func (m *Mirror) write(name string, content []byte) {
	path := filepath.Join(m.Folder, name)
	os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		m.t.Fatal(err)
	}
}

func zipOf(files map[string]string) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range files {
		file, _ := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate})
		file.Write([]byte(content))
	}
	writer.Close()
	return archive.Bytes()
}
