package e2e

import (
	"bytes"
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/store"
)

func TestADatabaseFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	server.SubmitPreset("opencl-init")
	server.Stop()
	path := filepath.Join(server.Data, store.FileName)
	db, err := sql.Open("sqlite", path)
	orFail(t, err)
	_, err = db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	orFail(t, err)

	// A newer server that was killed leaves its last commits in the write-ahead log.
	crashed := t.TempDir()
	orFail(t, os.CopyFS(crashed, os.DirFS(server.Data)))
	orFail(t, db.Close())

	for _, data := range []string{server.Data, crashed} {
		content := func() []byte {
			database, err := os.ReadFile(filepath.Join(data, store.FileName))
			orFail(t, err)
			log, _ := os.ReadFile(filepath.Join(data, store.FileName+"-wal"))
			return append(database, log...)
		}
		before := content()
		for _, args := range [][]string{{"serve", "--listen", "127.0.0.1:0"}, {"admin-link"}} {
			refused := gpurepro(t, append(args, "--data", data)...)
			if refused.status != exitFailure || !strings.Contains(refused.stderr, "format 9999, from a newer release") {
				t.Errorf("%s: %v", args[0], refused)
			}
			if !bytes.Equal(content(), before) {
				t.Errorf("%s changed the database", args[0])
			}
		}
	}
}

func TestASecondServerLeavesAFolderToTheFirst(t *testing.T) {
	first := testbed.StartServer(t, "--local-agent=false")
	second := gpurepro(t, "serve", "--listen", "127.0.0.1:0", "--data", first.Data)
	if second.status != exitFailure || !strings.Contains(second.stderr, "another gpurepro is using "+first.Data) {
		t.Errorf("the second server: %v", second)
	}
	first.Get("/members") // its fixed token, which the second would have dropped, still works
}

func TestAdminLinkSignsInOnceAndEndsTheLinksBeforeIt(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	printedAtStart := strings.TrimPrefix(server.SignInLink(), server.URL)
	made := gpurepro(t, "admin-link", "--data", server.Data)
	link, visitor := strings.TrimPrefix(strings.TrimSpace(made.stdout), server.URL), server.As("")

	session, _, _ := strings.Cut(visitor.Do("GET", link, nil).Want(http.StatusSeeOther).Header.Get("Set-Cookie"), ";")
	visitor.With("Cookie", session).Get("/members")
	visitor.Do("GET", link, nil).Want(http.StatusNotFound, "has been used")
	visitor.Do("GET", printedAtStart, nil).Want(http.StatusNotFound, "has been used")
}

func TestAFolderWithNoDatabaseIsBadInput(t *testing.T) {
	for _, name := range []string{"admin-link", "backup"} {
		got := gpurepro(t, name, "--data", t.TempDir())
		if got.status != exitBadInput || !strings.Contains(got.stderr, "--data") {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAShortAdminTokenIsWarnedOf(t *testing.T) {
	testbed.StartServer(t, "--local-agent=false", "--admin-token", "secret").WaitOutput("short enough to be guessed")
}
