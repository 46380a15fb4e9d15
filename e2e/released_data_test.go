package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestADatabaseThatAReleaseMadeOpensWhole(t *testing.T) {
	testbed.NeedSandbox(t)
	testbed.Need(t, "gcc")
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	flags := []string{"--local-agent=false", "--base-url", releasedURL}
	testbed.EachRelease(t, func(t *testing.T, release testbed.Release) {
		old := testbed.StartServerWith(t, release.Binary(t), t.TempDir(), flags...)
		agent := startAgentWith(t, old, release.Binary(t))
		own, diagnosed := old.SubmitFiles(everyKeyFiles()), old.Submit(curedByOneThread)
		awaitReproduced(t, old, own.Runs[0].ID)
		diagnosis := old.Diagnose(awaitReproduced(t, old, diagnosed.Runs[0].ID).ID)
		awaitReproduced(t, old, diagnosis)
		answers := evidenceOf(old, own.ID, diagnosed.ID)
		agent.Stop()

		queued, queuedDiagnosis := old.Submit(printsBoom), old.Diagnose(diagnosed.Runs[0].ID)
		delete(answers, "/api/v1/reports/"+diagnosed.ID) // it has gained that run
		unapproved, deleted := old.As("").Submit(briefManifest), old.SubmitPreset("fork-blas")
		old.Do(http.MethodDelete, "/api/v1/reports/"+deleted.ID, nil).Want(http.StatusNoContent)
		answers["/r/"+deleted.ID] = answered{Status: http.StatusGone}
		answers["/search?q=wrong&verdict=reproduced"] = answered{Status: http.StatusOK, Text: own.ID}
		cookie, apiToken := signInAndMakeToken(old)
		invitation := testbed.Decode[struct{ URL string }](old.Post("/api/v1/invitations", `{"name": "guest"}`)).URL
		old.Stop()

		server := testbed.StartServerIn(t, old.Data, flags...)
		wantSameAnswers(t, server, answers)
		server.As("").With("Cookie", cookie).Get("/members")
		server.As("").Get(strings.TrimPrefix(invitation, releasedURL))
		if state := server.Run(unapproved.Runs[0].ID).State; state != repro.AwaitingApproval {
			t.Errorf("the visitor's run is %s", state)
		}
		server.As(apiToken).Post("/api/v1/reports/"+unapproved.ID+"/approve", "{}").Want(http.StatusOK)

		agent.Args[0] = testbed.Binary(t)
		agent.Args = append(agent.Args, "--server", server.URL)
		agent.Start()
		awaitReproduced(t, server, queued.Runs[0].ID)
		awaitReproduced(t, server, unapproved.Runs[0].ID)
		wantOneThreadFound(t, awaitReproduced(t, server, queuedDiagnosis))
		server.As(own.ManageToken).Do(http.MethodDelete, "/api/v1/reports/"+own.ID, nil).Want(http.StatusNoContent)
	})
}

// evidenceOf reads what the server says of reports whose runs have ended, by path.
func evidenceOf(server *testbed.Server, reports ...string) map[string]answered {
	answers := map[string]answered{}
	keepJSON := func(path string) {
		answers[path] = answered{Status: http.StatusOK, JSON: []byte(server.Get(path).Body)}
	}
	for _, id := range reports {
		report := server.Report(id)
		keepJSON("/api/v1/reports/" + id)
		keepJSON("/api/v1/reports/" + id + "/source")
		answers["/r/"+id] = answered{Status: http.StatusOK, Text: report.Title}
		for _, name := range []string{"card.png", "badge.svg", "share.md", "bundle.tar.gz"} {
			answers["/r/"+id+"/"+name] = answered{Status: http.StatusOK}
		}
		for _, run := range report.Runs {
			keepJSON("/api/v1/runs/" + run.ID)
			answers["/api/v1/runs/"+run.ID+"/log"] = answered{Status: http.StatusOK, Text: server.Log(run.ID)}
			answers["/r/"+id+"/runs/"+run.ID] = answered{Status: http.StatusOK, Text: report.Title}
		}
	}
	return answers
}

func signInAndMakeToken(server *testbed.Server) (cookie, apiToken string) {
	visitor := server.As("")
	signedIn := visitor.Do(http.MethodGet, strings.TrimPrefix(server.SignInLink(), releasedURL), nil)
	cookie, _, _ = strings.Cut(signedIn.Want(http.StatusSeeOther).Header.Get("Set-Cookie"), ";")
	page := visitor.With("Cookie", cookie).Post("/account/tokens", url.Values{"name": {"script"}})
	return cookie, anyToken.FindString(page.Want(http.StatusCreated).Body)
}

func TestAResultThatAReleaseSavedIsJudgedTheSame(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	testbed.EachRelease(t, func(t *testing.T, release testbed.Release) {
		program := release.Binary(t)
		server := testbed.StartServer(t, "--local-agent=false")
		saveAndUpload := func(t *testing.T, args ...string) testbed.Run {
			saved := filepath.Join(t.TempDir(), "result.json")
			ran := succeed(t, program, append([]string{"run", "--json", "--out", saved}, args...)...)
			wantEveryFieldRead(t, saved)
			uploaded := server.In(t).Post("/api/v1/uploads", string(check(os.ReadFile(saved))))
			id := testbed.Decode[testbed.Report](uploaded.Want(http.StatusCreated)).Runs[0].ID
			reply := server.In(t).Get("/api/v1/runs/" + id)
			if lost := lostField([]byte(reply.Body), judgement([]byte(ran.stdout))); lost != "" {
				t.Errorf("the uploaded run has lost %s", lost)
			}
			return testbed.Decode[testbed.Run](reply)
		}

		t.Run("own code", func(t *testing.T) { saveAndUpload(t, everyKeyFolder(t)) })
		t.Run("a preset", func(t *testing.T) {
			testbed.NeedOpenCL(t)
			saveAndUpload(t, "opencl-init")
		})
		t.Run("a diagnosis", func(t *testing.T) {
			testbed.Need(t, "gcc")
			wantOneThreadFound(t, saveAndUpload(t, "--diagnose", folderOf(t, repro.ManifestName, curedByOneThread)))
		})
	})
}

// An agent knows a preset by its hash, and an approval names the hash of the code that was read.
func TestHashesAreThoseThatAReleaseGives(t *testing.T) {
	testbed.EachRelease(t, func(t *testing.T, release testbed.Release) {
		old := testbed.StartServerWith(t, release.Binary(t), t.TempDir(), "--local-agent=false")
		today := testbed.StartServer(t, "--local-agent=false")
		compare := func(name string, was, is testbed.Report) {
			if was.Hash == "" || is.Hash != was.Hash {
				t.Errorf("the hash of %s was %q, and is %q", name, was.Hash, is.Hash)
			}
		}
		presets := testbed.Decode[struct{ Presets []struct{ Name string } }](old.Get("/api/v1/presets")).Presets
		if len(presets) == 0 {
			t.Fatal("the release lists no presets")
		}
		for _, preset := range presets {
			compare(preset.Name, old.SubmitPreset(preset.Name), today.SubmitPreset(preset.Name))
		}
		compare("a manifest with every key", old.SubmitFiles(everyKeyFiles()), today.SubmitFiles(everyKeyFiles()))
	})
}
