// Package remote is what the agent and the API's client share in reaching a server.
package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"gpurepro/repro"
)

// maxErrorBytes is the most that is read of a failed request's reply.
const maxErrorBytes = 64 << 10

// Endpoint joins a server's address, as people type it, with a path.
func Endpoint(server, path string) (string, error) {
	address, err := url.Parse(strings.TrimSpace(server))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		message := fmt.Sprintf("the server's address must start with http:// or https://, and %q does not", server)
		return "", &repro.Problem{Message: message}
	}
	return strings.TrimRight(address.String(), "/") + path, nil
}

// ResponseError reads why a request failed. It is a *repro.Problem unless the trouble may pass.
func ResponseError(response *http.Response) error {
	body := struct{ Error string }{Error: response.Status} // the status stays if a proxy answered in HTML
	_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&body)
	message := "the server says: " + body.Error
	if moved, err := response.Location(); err == nil {
		message += fmt.Sprintf(", to %s://%s; give that as its address", moved.Scheme, moved.Host)
	}
	if response.StatusCode >= 500 || response.StatusCode == http.StatusTooManyRequests {
		return errors.New(message)
	}
	return &repro.Problem{Message: message}
}
