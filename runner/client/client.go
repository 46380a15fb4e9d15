// Package client is the JSON API as the commands use it.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/remote"
)

const (
	// maxReplyBytes is the most that is read of a reply, so that a wrong server cannot fill our memory.
	maxReplyBytes = 64 << 20
	// requestTime is as long as a server allows for a whole request.
	requestTime = 10 * time.Minute
)

// A Client talks to one server. Without a token it is a visitor.
type Client struct {
	Server string
	Token  string
}

// A Submission names a preset or carries files.
type Submission struct {
	Preset string       `json:"preset,omitempty"`
	Files  repro.Files  `json:"files,omitempty"`
	Values repro.Values `json:"params,omitempty"`
	Parent string       `json:"-"` // the id of the report that it was made from, if any

	Unlisted bool `json:"unlisted,omitempty"` // an older server refuses this
}

// A Report is the server's record of a submission.
type Report struct {
	ID          string `json:"id"`
	URL         string `json:"url"`
	Title       string `json:"title"`
	Runs        []Run  `json:"runs"` // oldest first
	Parent      string `json:"parent,omitempty"`
	Fork        *Fork  `json:"fork,omitempty"`
	Draft       string `json:"draft,omitempty"` // the earlier version that it replaces in lists
	Unlisted    bool   `json:"unlisted,omitempty"`
	Repeated    bool   `json:"repeated,omitempty"` // it is the report of an earlier upload of the same result
	ManageToken string `json:"manage_token,omitempty"`
}

// A Run is a result with its report and its address on the server.
type Run struct {
	repro.Result
	Report  string `json:"report"`
	URL     string `json:"url"`
	RetryOf string `json:"retry_of,omitempty"` // the lost or failed run that this one replaces
}

// Submit creates a report with its first run.
func (c Client) Submit(ctx context.Context, s Submission) (report Report, err error) {
	path := "/api/v1/reports"
	if s.Parent != "" {
		path += "?parent=" + url.QueryEscape(s.Parent)
	}
	err = c.create(ctx, path, s, &report)
	return report, err
}

func (c Client) report(ctx context.Context, id string) (report Report, err error) {
	err = c.call(ctx, http.MethodGet, "/api/v1/reports/"+url.PathEscape(id), nil, &report)
	return report, err
}

// run reads a run, after waiting up to the given time for it to end.
func (c Client) run(ctx context.Context, id string, wait time.Duration) (run Run, err error) {
	err = c.call(ctx, http.MethodGet, "/api/v1/runs/"+url.PathEscape(id)+"?wait="+wait.String(), nil, &run)
	return run, err
}

// Fetch gets the files and parameter values behind a permalink, or any link below one.
func Fetch(ctx context.Context, permalink string) (repro.Files, repro.Values, error) {
	var source Submission
	err := fetchPart(ctx, permalink, "source", &source)
	return source.Files, source.Values, err
}

// FetchLocks gets the locks of a permalink's report, which a run may take as constraints.
func FetchLocks(ctx context.Context, permalink string) ([]repro.Lock, error) {
	var reply struct{ Locks []repro.Lock }
	if err := fetchPart(ctx, permalink, "lock", &reply); err != nil {
		return nil, err
	}
	for _, lock := range reply.Locks {
		if err := lock.Check(); err != nil {
			return nil, err
		}
	}
	return reply.Locks, nil
}

// ReportID finds the report's id in a permalink, or any link below one.
func ReportID(permalink string) (string, error) {
	address, err := url.Parse(permalink)
	if err != nil || !strings.HasPrefix(address.Path, "/r/") || address.Path == "/r/" {
		return "", &repro.Problem{Message: fmt.Sprintf("%q is not a permalink such as https://HOST/r/ID", permalink)}
	}
	id, _, _ := strings.Cut(strings.TrimPrefix(address.Path, "/r/"), "/")
	return id, nil
}

func fetchPart(ctx context.Context, permalink, part string, reply any) error {
	link, err := ParseLink(permalink)
	if err != nil {
		return err
	}
	server := Client{Server: link.Server}
	return server.call(ctx, http.MethodGet, "/api/v1/reports/"+url.PathEscape(link.Report)+"/"+part, nil, reply)
}

func (c Client) call(ctx context.Context, method, path string, body, reply any) error {
	return c.callWithKey(ctx, method, path, "", body, reply)
}

// callWithKey sends an Idempotency-Key, unless it is empty.
func (c Client) callWithKey(ctx context.Context, method, path, key string, body, reply any) error {
	endpoint, err := remote.Endpoint(c.Server, path)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, endpoint, &content)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if token := strings.TrimSpace(c.Token); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
		request.GetBody = nil // or net/http would itself send it again, even to a server that ignores the key
	}
	httpClient := http.Client{}
	if method != http.MethodGet { // most redirects would turn the request into a GET, with no body
		httpClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return asLostReply(err)
	}
	defer response.Body.Close()
	return c.readReply(response, reply)
}

func (c Client) readReply(response *http.Response, reply any) error {
	switch status := response.StatusCode; {
	case status == http.StatusBadGateway || status == http.StatusGatewayTimeout:
		return lostReply{error: remote.ResponseError(response)}
	case status >= http.StatusMultipleChoices:
		return remote.ResponseError(response)
	case status == http.StatusNoContent && reply == nil:
		return nil
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return lostReply{error: fmt.Errorf("the reply of %s broke off: %w", c.Server, err)}
	}
	if err := json.Unmarshal(text, reply); err != nil {
		return fmt.Errorf("%s did not answer as a gpurepro server does: %w", c.Server, err)
	}
	return nil
}
