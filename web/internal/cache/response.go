package cache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// A Response is a body that is ready to send. Requests share it, so nothing may change it.
type Response struct {
	ContentType string
	ETag        string
	Body        []byte
	Gzipped     []byte // nil unless the body is text
}

// NewResponse hashes and compresses a body once, for all who will ask for it.
func NewResponse(contentType string, body []byte) *Response {
	sum := sha256.Sum256(body)
	response := &Response{ContentType: contentType, ETag: fmt.Sprintf(`W/"%x"`, sum[:8]), Body: body}
	if strings.HasPrefix(contentType, "text/") {
		var gzipped bytes.Buffer
		compressor := gzip.NewWriter(&gzipped)
		compressor.Write(body)
		compressor.Close()
		response.Gzipped = gzipped.Bytes()
	}
	return response
}
