package web

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/cache"
	"gpurepro/web/internal/share"
	"gpurepro/web/internal/summary"
	"gpurepro/web/internal/views"
)

func (h *reportHandlers) subject(
	report store.Report, run store.Run, record *repro.Record, answer *summary.Sweep, forks summary.Forks,
) share.Subject {
	return share.Subject{
		Title:       report.Title,
		URL:         h.baseURL + views.PinnedPath(run),
		Record:      record,
		Result:      h.loader.describe(run, record).Result,
		Uploaded:    run.Uploaded,
		Contributed: run.Contributed,
		Sweep:       answer,
		Shrunk:      report.Shrunk,
		Fork:        forks.Own,
		Fix:         forks.Fix,
	}
}

// sharing gives a report page its preview tags and its section of links.
func (h *reportHandlers) sharing(p views.ReportPage) (head, section templ.Component) {
	answer := summary.Answering(p.Sweeps...)
	links := views.Links{Base: h.baseURL, Report: p.Report, Run: p.Run, Private: isPrivate(h.baseURL), Sweep: answer}
	links.Forks, links.Version = p.Forking.Version(), p.Version
	description := share.Description(h.subject(p.Report, p.Run, p.Record, answer, p.Forking.Forks))
	return views.PreviewTags(links, description), views.ShareLinks(links)
}

// findShared finds the run that the address names, and the answer that is shared with it.
func (h *reportHandlers) findShared(r *http.Request) (store.Report, store.Run, *summary.Sweep, error) {
	report, run, err := h.loader.findRun(r)
	if err != nil {
		return report, run, nil, err
	}
	answer, err := h.loader.findAnswer(r, report)
	return report, run, answer, err
}

// sharedAddresses are those of carrier networks and of mesh VPNs.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

// isPrivate reports whether an address is one that strangers cannot reach.
func isPrivate(baseURL string) bool {
	address, _ := url.Parse(baseURL)
	host := strings.ToLower(strings.TrimSuffix(address.Hostname(), "."))
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate() || sharedAddresses.Contains(ip)
	}
	dot := strings.LastIndex(host, ".")
	return dot < 0 || slices.Contains([]string{"localhost", "local", "internal", "lan", "home", "arpa"}, host[dot+1:])
}

func (h *reportHandlers) card(w http.ResponseWriter, r *http.Request) error {
	report, run, answer, err := h.findShared(r)
	if err != nil {
		return err
	}
	key := h.cache.ReportKey(report.ID, "card "+run.ID+string(run.State)) // A fork may change what it says.
	if answer != nil {
		key += answer.ID
	}
	card, err := h.cache.Get(key, func() (*cache.Response, bool, error) {
		// Others may be waiting for this card, so it is finished even if its first reader leaves.
		picture, err := h.drawCard(context.WithoutCancel(r.Context()), report, run, answer)
		return cache.NewResponse("image/png", picture), true, err
	})
	if err != nil {
		return err
	}
	if r.URL.Query().Get("run") != "" && run.State.Ended() {
		w.Header().Set("Cache-Control", "public, max-age=3600") // short, so that a removed report's card goes too
	}
	return sendPrepared(w, r, card)
}

func (h *reportHandlers) drawCard(
	ctx context.Context, report store.Report, run store.Run, answer *summary.Sweep,
) (picture []byte, err error) {
	err = h.loader.withEvidence(ctx, run, nil, func(record *repro.Record, _ int64) error {
		forks, err := h.loader.forks(ctx, report)
		if err != nil {
			return err
		}
		subject := h.subject(report, run, record, answer, forks)
		if !run.State.Ended() { // the card is cached until the state changes, so it must show no progress
			subject.Result = repro.Result{ID: run.ID, State: run.State, Machine: run.Machine}
			subject.Record = &repro.Record{Repro: record.Repro}
		}
		picture, err = share.Card(subject)
		return err
	})
	return picture, err
}

func (h *reportHandlers) badge(w http.ResponseWriter, r *http.Request) error {
	report, err := h.loader.findReport(r)
	if err != nil {
		return err
	}
	standings, err := h.store.Standings(r.Context(), report.ID)
	if err != nil {
		return err
	}
	// GitHub's proxy keeps an image for a year unless it is told otherwise.
	w.Header().Set("Cache-Control", "no-cache, max-age=0")
	return sendPrepared(w, r, cache.NewResponse("image/svg+xml", share.Badge(standings)))
}

func (h *reportHandlers) post(w http.ResponseWriter, r *http.Request) error {
	site := cmp.Or(share.Site(r.URL.Query().Get("site")), share.Discourse)
	if !slices.Contains(share.Sites, site) {
		return refuse(http.StatusBadRequest, "site must be one of %s, not %.40q", share.Sites, site)
	}
	report, run, answer, err := h.findShared(r)
	if err != nil {
		return err
	}
	var post string
	err = h.loader.withEvidence(r.Context(), run, nil, func(record *repro.Record, _ int64) error {
		forks, err := h.loader.forks(r.Context(), report)
		post = share.Post(h.subject(report, run, record, answer, forks), site)
		return err
	})
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, "text/markdown; charset=utf-8", []byte(post))
}

func (h *reportHandlers) bundle(w http.ResponseWriter, r *http.Request) error {
	report, run, answer, err := h.findShared(r)
	if err != nil {
		return err
	}
	forks, err := h.loader.forks(r.Context(), report)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", `attachment; filename="gpurepro-`+report.ID+`.tar.gz"`)
	return h.loader.sendDownload(w, r, run, download{
		contentType: gzipType, kinds: append(slices.Clip(allEvidence), repro.ArtifactEvent),
		write: func(to io.Writer, record *repro.Record) error {
			spans, err := h.loader.spans(r.Context(), run, record)
			if err != nil {
				return err
			}
			return share.WriteBundle(to, h.subject(report, run, record, answer, forks), spans)
		},
	})
}
