package web

import (
	"io"
	"net/http"
	"strconv"

	"github.com/klauspost/compress/gzip"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/quota"
	"gpurepro/web/internal/spool"
)

// A download is a file that is made from a run's evidence, and may have hundreds of megabytes.
type download struct {
	contentType string
	kinds       []repro.EventKind
	write       func(io.Writer, *repro.Record) error
}

// sendDownload writes the file to disk, compressed, and sends it from there. So the evidence is in memory only
// while the file is made, however slowly the client reads.
func (l *loader) sendDownload(w http.ResponseWriter, r *http.Request, run store.Run, d download) error {
	var file spool.Buffer
	defer file.Close()
	encoded := d.contentType != gzipType
	err := l.withEvidence(r.Context(), run, d.kinds, func(record *repro.Record, _ int64) error {
		if !encoded {
			return d.write(&file, record)
		}
		compressor, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed) // fails only for an unknown level
		if err := d.write(compressor, record); err != nil {
			return err
		}
		return compressor.Close()
	})
	if err != nil {
		return err
	}
	if err := quota.ReserveSpooled(w, int(file.Size())); err != nil {
		return err
	}
	body := file.Reader()
	if encoded && !acceptsGzip(r) {
		body, err = gzip.NewReader(body)
		if err != nil {
			return err
		}
	} else {
		w.Header().Set("Content-Length", strconv.FormatInt(file.Size(), 10))
		if encoded {
			w.Header().Set("Content-Encoding", "gzip")
		}
	}
	w.Header().Set("Content-Type", d.contentType)
	_, _ = io.Copy(w, body) // a failed write means that the client has gone
	return nil
}
