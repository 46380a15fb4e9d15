package testbed

import (
	"net/http"
	"path/filepath"
	"regexp"
	"testing"
)

// AdminToken is the administrator's on every server started here.
const AdminToken = "gpr_the-administrators-test-token"

// A Server is a `gpurepro serve`. Its API is the administrator's.
type Server struct {
	*Process
	API
	Data string
}

// StartServer serves a new folder on a free port.
func StartServer(t testing.TB, flags ...string) *Server {
	t.Helper()
	data := t.TempDir()
	shareSelfTests(t, filepath.Join(data, "agent"))
	return StartServerIn(t, data, flags...)
}

// StartServerIn serves the given folder.
func StartServerIn(t testing.TB, data string, flags ...string) *Server {
	t.Helper()
	return StartServerWith(t, Binary(t), data, flags...)
}

// StartServerWith serves the folder with the given program, such as an earlier release.
func StartServerWith(t testing.TB, program, data string, flags ...string) *Server {
	t.Helper()
	s := &Server{Data: data}
	args := []string{program, "serve", "--data", data, "--listen", "127.0.0.1:0"}
	s.Process = NewProcess(t, append(args, flags...)...)
	s.Env = []string{"GPUREPRO_ADMIN_TOKEN=" + AdminToken}
	s.Process.Start()
	var found []string
	Eventually(t, "the server listens", func() bool {
		found = listening.FindStringSubmatch(s.Output())
		return found != nil || s.Exited()
	})
	if found == nil {
		t.Fatal("the server did not start")
	}
	s.Args[5] = found[1] // the same port after a restart
	s.API = NewAPI(t, "http://"+found[1], AdminToken)
	return s
}

var listening = regexp.MustCompile(`address"?[=:]"?(127\.0\.0\.1:\d+)\W`)

// In is the same server for a subtest, so that a failed request ends the subtest and not its parent.
func (s *Server) In(t testing.TB) *Server {
	return &Server{Process: s.Process, API: NewAPI(t, s.URL, s.Token), Data: s.Data}
}

// Start starts the server again, and waits until it answers.
func (s *Server) Start() {
	s.API.t.Helper()
	s.Process.Start()
	Eventually(s.API.t, "the server answers again", func() bool {
		if s.Exited() { // another socket had the port for a moment
			s.Process.Start()
		}
		response, err := http.Get(s.URL + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
}

// SignInLink is the latest one that the server printed.
func (s *Server) SignInLink() string {
	s.API.t.Helper()
	s.WaitOutput("/signin/")
	links := signInLink.FindAllString(s.Output(), -1)
	return links[len(links)-1]
}

var signInLink = regexp.MustCompile(`\S*/signin/gpr_\S+`)
