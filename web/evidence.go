package web

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"gpurepro/repro"
	"gpurepro/web/internal/timeline"
)

var allEvidence = []repro.EventKind{repro.OutputEvent, repro.SnapshotEvent, repro.SpanEvent}

// export answers with what write makes of one kind of a run's evidence.
func (h *reportHandlers) export(
	w http.ResponseWriter, r *http.Request,
	contentType string, kind repro.EventKind, write func(io.Writer, *repro.Record) error,
) error {
	_, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	return h.loader.sendDownload(w, r, run, download{
		contentType: contentType, kinds: []repro.EventKind{kind}, write: write,
	})
}

// exportSpans is export for the timeline.
func (h *reportHandlers) exportSpans(
	w http.ResponseWriter, r *http.Request, write func(*timeline.Run, io.Writer) error,
) error {
	_, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	return h.loader.sendDownload(w, r, run, download{
		contentType: jsonType, kinds: []repro.EventKind{repro.SpanEvent},
		write: func(to io.Writer, record *repro.Record) error {
			spans, err := h.loader.spans(r.Context(), run, record)
			if err != nil {
				return err
			}
			return write(spans, to)
		},
	})
}

func (h *reportHandlers) rawLog(w http.ResponseWriter, r *http.Request) error {
	return h.export(w, r, textType, repro.OutputEvent, func(to io.Writer, record *repro.Record) error {
		return record.WriteLog(to)
	})
}

func (h *reportHandlers) chromeTrace(w http.ResponseWriter, r *http.Request) error {
	return h.exportSpans(w, r, (*timeline.Run).WriteChromeTrace)
}

func (h *reportHandlers) timeline(w http.ResponseWriter, r *http.Request) error {
	return h.exportSpans(w, r, (*timeline.Run).WriteCompact)
}

func (h *reportHandlers) snapshots(w http.ResponseWriter, r *http.Request) error {
	type snapshotJSON struct {
		Step int `json:"step"`
		repro.Purpose
		Build   bool `json:"build,omitempty"`
		Attempt int  `json:"attempt,omitempty"`
		repro.Snapshot
	}
	return h.export(w, r, jsonType, repro.SnapshotEvent, func(to io.Writer, record *repro.Record) error {
		all := []snapshotJSON{}
		for _, step := range record.Steps {
			for _, snapshot := range step.Snapshots {
				all = append(all, snapshotJSON{
					Step: step.Number, Purpose: step.Purpose, Build: step.Build, Attempt: step.Attempt,
					Snapshot: snapshot,
				})
			}
		}
		return json.NewEncoder(to).Encode(map[string]any{"snapshots": all})
	})
}

// file serves a source file as text or as bytes, never as something that a browser would run.
func (h *reportHandlers) file(w http.ResponseWriter, r *http.Request) error {
	_, code, err := h.loader.findReportWithCode(r)
	if err != nil {
		return err
	}
	_, name, _ := strings.Cut(r.URL.Path, "/files/")
	content, ok := code.Files[name]
	switch {
	case !ok:
		return refuse(http.StatusNotFound, "this report has no file %.80q", name)
	case repro.IsText(content):
		return send(w, http.StatusOK, textType, content)
	default:
		return send(w, http.StatusOK, "application/octet-stream", content)
	}
}
