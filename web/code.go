package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"gpurepro/internal/listing"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/views"
)

func (h *reportHandlers) codePage(w http.ResponseWriter, r *http.Request) error {
	var html []byte
	err := h.withCode(r, func(p views.CodePage) (err error) {
		p.Page = page(r, "Generated code · "+p.Report.Title)
		html, err = renderBytes(r, views.Code(p))
		return err
	})
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, htmlType, html)
}

func (h *reportHandlers) codeJSON(w http.ResponseWriter, r *http.Request) error {
	var found listing.Listing
	err := h.withCode(r, func(p views.CodePage) error {
		found = p.A.Listing
		return nil
	})
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, found)
}

// codeText answers with one form of a listing, or with its diff against another.
func (h *reportHandlers) codeText(w http.ResponseWriter, r *http.Request) error {
	var text string
	err := h.withCode(r, func(p views.CodePage) error {
		if form := cmp.Or(p.Form, listing.SASS); p.B == nil {
			text = p.A.Listing.Text(form)
		} else {
			text = listing.DiffText(p.A.Listing, p.B.Listing, form)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, textType, []byte(text))
}

// withCode loads the one or two listings that the address names. As in withEvidence, use must not write to the client.
func (h *reportHandlers) withCode(r *http.Request, use func(views.CodePage) error) error {
	report, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	ctx, query := r.Context(), r.URL.Query()
	p := views.CodePage{Report: report, Form: listing.Form(query.Get("form"))}
	if p.Form != "" && p.Form != listing.SASS && p.Form != listing.PTX {
		return refuse(http.StatusBadRequest, "form must be sass or ptx, not %.40q", p.Form)
	}
	p.Kernel, _ = strconv.Atoi(query.Get("kernel"))
	p.A, err = chooseCode(run, query.Get("case"), query.Get("suspect"))
	if err != nil {
		return err
	}
	p.B, err = h.otherCode(ctx, p.A, query)
	if err != nil {
		return err
	}
	sides, runs := []*views.CodeSide{p.A}, []store.Run{run}
	if p.B != nil {
		sides, runs = append(sides, p.B), append(runs, p.B.Run)
	}
	release, err := h.loader.reserveMemory(ctx, h.loader.quota.Address(ctx), codeEvidence, runs...)
	if err != nil {
		return err
	}
	defer release()
	for _, side := range sides {
		if err := h.loadCode(ctx, side); err != nil {
			return err
		}
	}
	return use(p)
}

var codeEvidence = []repro.EventKind{repro.ArtifactEvent}

func (h *reportHandlers) loadCode(ctx context.Context, side *views.CodeSide) error {
	record, _, err := h.store.Record(ctx, side.Run, codeEvidence...)
	if err == nil {
		side.Files = record.Repro.Files
		side.Listing, err = listing.Of(record, side.Code)
	}
	return err
}

// otherCode is nil unless a diff is asked for. With no case named, it takes the same one if the other run has it.
func (h *reportHandlers) otherCode(
	ctx context.Context, first *views.CodeSide, query url.Values,
) (*views.CodeSide, error) {
	id, name, suspect := query.Get("against"), query.Get("against_case"), query.Get("against_suspect")
	if id+name+suspect == "" {
		return nil, nil
	}
	run, err := h.runByLinkOrID(ctx, cmp.Or(id, first.Run.ID))
	if err != nil {
		return nil, err
	}
	if _, found := run.CodeOf(first.Code.Case, suspect); found {
		name = cmp.Or(name, first.Code.Case)
	}
	return chooseCode(run, name, suspect)
}

// chooseCode takes the first case that has code when none is named.
func chooseCode(run store.Run, name, suspect string) (*views.CodeSide, error) {
	for _, code := range run.Code {
		if cmp.Or(name, code.Case) == code.Case && code.Suspect == suspect {
			return &views.CodeSide{Run: run, Code: code}, nil
		}
	}
	switch {
	case !run.State.Ended():
		return nil, refuse(http.StatusNotFound, "run %s has not ended, so it has no generated code yet", run.ID)
	case len(run.Code) == 0:
		return nil, refuse(http.StatusNotFound, "run %s has no generated code; only a CUDA build gives some", run.ID)
	}
	asked := repro.GeneratedCode{Case: cmp.Or(name, "a case"), Suspect: suspect}
	return nil, refuse(http.StatusNotFound, "run %s has no generated code of %.200q", run.ID, asked.Label())
}
