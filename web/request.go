package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gpurepro/repro"
	"gpurepro/web/internal/quota"
)

const (
	// smallBody bounds every request that carries no files. A larger one gets status 413.
	smallBody = 64 << 10
	// maxJSONEscape is the most bytes in which JSON may spell one byte of a file, as in \u0000.
	maxJSONEscape = 6
	// skipTime is how long a refused body is read, and skipPause how long it may stall meanwhile.
	// After either, the connection is closed.
	skipTime  = 5 * time.Second
	skipPause = time.Second
)

// readJSON decodes a body of at most limit bytes. An empty one stands for {}.
func readJSON(w http.ResponseWriter, r *http.Request, limit repro.Size, into any) error {
	if r.ContentLength > int64(limit) {
		return &http.MaxBytesError{Limit: int64(limit)}
	}
	body := http.MaxBytesReader(w, r.Body, int64(limit))
	text := transform.NewReader(body, unicode.BOMOverride(transform.Nop))
	decoder := json.NewDecoder(text)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		err = skipSpace(io.MultiReader(decoder.Buffered(), text))
	}
	if err == io.EOF {
		return nil
	}
	return jsonRefusal(err)
}

// skipSpace returns io.EOF if nothing but white space is left. A decoder would scan it all again after each read.
func skipSpace(rest io.Reader) error {
	chunk := make([]byte, 4096)
	for {
		count, err := rest.Read(chunk)
		if len(bytes.TrimLeft(chunk[:count], " \t\r\n")) > 0 {
			return errors.New("more follows the object")
		}
		if err != nil {
			return err
		}
	}
}

// jsonRefusal words a decoder's error for the caller, unless it is meant for them already.
func jsonRefusal(err error) error {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	_, overQuota := errors.AsType[quota.Exceeded](err)
	_, isProblem := errors.AsType[*repro.Problem](err)
	if tooLarge || overQuota || isProblem {
		return err
	}
	cause := strings.TrimPrefix(err.Error(), "json: ")
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field != "" {
			return refuse(http.StatusBadRequest, "%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
		}
		cause = "it is a JSON " + mismatch.Value
	}
	return refuse(http.StatusBadRequest, "the body is not the JSON object that this route takes: %.200s", cause)
}

// skipBody reads past a large body that was refused. Many clients look for a response only once they
// have sent everything, and would otherwise report a broken connection in place of the reason.
func skipBody(w http.ResponseWriter, r *http.Request, body io.Reader) {
	if r.Method != http.MethodPost || r.ContentLength <= smallBody || r.Header.Get("Expect") != "" {
		return
	}
	conn := http.NewResponseController(w)
	for began := time.Now(); time.Since(began) < skipTime; {
		_ = conn.SetReadDeadline(time.Now().Add(skipPause)) // if this fails, transferTime applies
		if _, err := io.CopyN(io.Discard, body, smallBody); err == io.EOF {
			_ = conn.SetReadDeadline(time.Time{}) // the connection may serve again
			return
		} else if err != nil {
			return
		}
	}
}

// readForm reads a form that carries no files.
func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	r.Body = http.MaxBytesReader(w, r.Body, smallBody)
	err := r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		err = refuse(http.StatusBadRequest, "the form did not arrive whole; go back and send it again")
	}
	return r.PostForm, err
}

// pageNumber reads the number of a list's page. Anything but one means the first.
func pageNumber(text string) int {
	number, _ := strconv.ParseInt(text, 10, 24)
	return max(int(number), 1)
}
