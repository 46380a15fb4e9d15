package testbed

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// An API sends requests to one server, with one token or none.
type API struct {
	t      testing.TB
	URL    string
	Token  string
	Header http.Header // more to send
}

// NewAPI speaks to the server at the given address.
func NewAPI(t testing.TB, address, token string) API { return API{t: t, URL: address, Token: token} }

// As is the same API with another token; the empty one is a visitor's.
func (api API) As(token string) API { return NewAPI(api.t, api.URL, token) }

// With is the same API with one more header.
func (api API) With(name, value string) API {
	api.Header = api.Header.Clone()
	if api.Header == nil {
		api.Header = http.Header{}
	}
	api.Header.Set(name, value)
	return api
}

// A Reply is a whole response. Redirects are not followed.
type Reply struct {
	t      testing.TB
	Status int
	Header http.Header
	Body   string
}

var httpClient = &http.Client{
	Timeout:       Patience + time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Do sends a request. The body is nothing, a string as it is, url.Values as a form, or else JSON.
func (api API) Do(method, path string, body any) Reply {
	api.t.Helper()
	content, contentType := []byte(nil), "application/json"
	switch body := body.(type) {
	case nil:
	case string:
		content = []byte(body)
	case url.Values:
		content, contentType = []byte(body.Encode()), "application/x-www-form-urlencoded"
	default:
		content = must(json.Marshal(body))(api.t)
	}
	request := must(http.NewRequest(method, api.URL+path, bytes.NewReader(content)))(api.t)
	request.Header.Set("Content-Type", contentType)
	if api.Token != "" {
		request.Header.Set("Authorization", "Bearer "+api.Token)
	}
	for name, values := range api.Header {
		request.Header[name] = values
	}
	request.Close = true // a server may be killed between two requests
	response := must(httpClient.Do(request))(api.t)
	defer response.Body.Close()
	text := must(io.ReadAll(response.Body))(api.t)
	return Reply{t: api.t, Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Get reads a path, which must answer 200.
func (api API) Get(path string) Reply {
	api.t.Helper()
	return api.Do(http.MethodGet, path, nil).Want(http.StatusOK)
}

// Post is Do for the usual method.
func (api API) Post(path string, body any) Reply {
	api.t.Helper()
	return api.Do(http.MethodPost, path, body)
}

// Want ends the test unless the reply has the status and contains all the texts.
func (r Reply) Want(status int, texts ...string) Reply {
	r.t.Helper()
	missing := func(text string) bool { return !strings.Contains(r.Body, text) }
	if r.Status != status || slices.ContainsFunc(texts, missing) {
		r.t.Fatalf("want status %d with %q, got %d:\n%.4000s", status, texts, r.Status, r.Body)
	}
	return r
}

// Decode reads a JSON reply.
func Decode[T any](r Reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), &value); err != nil {
		r.t.Fatalf("%v in %.2000s", err, r.Body)
	}
	return value
}
