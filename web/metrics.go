package web

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/dispatch"
	"gpurepro/web/internal/quota"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.HistogramVec
}

func newMetrics(db *store.Store, dispatcher *dispatch.Dispatcher, limiter *quota.Limiter) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	gauge := func(name, help string, labels prometheus.Labels, read func() int) {
		options := prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}
		promauto.With(registry).NewGaugeFunc(options, func() float64 { return float64(read()) })
	}
	gauge("gpurepro_agents_online", "Agents that are connected.", nil, func() int { return len(dispatcher.Online()) })
	gauge("gpurepro_live_viewers", "Live pages that are open, and visitors' requests that wait.", nil, limiter.Viewers)
	gauge("gpurepro_database_writable", "0 while the disk refuses writes.", nil, func() int {
		if db.WriteProblem(context.Background()) != nil {
			return 0
		}
		return 1
	})
	for _, state := range []repro.State{repro.AwaitingApproval, repro.Queued, repro.Running} {
		labels := prometheus.Labels{"state": string(state)}
		gauge("gpurepro_open_runs", "Runs that have not ended.", labels, func() int {
			_, open, _ := db.OpenRuns(context.Background(), state, 0)
			return open
		})
	}
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 2}),
		requests: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name:    "gpurepro_http_request_seconds",
			Help:    "How long requests took.",
			Buckets: []float64{0.001, 0.01, 0.1, 1, 10},
		}, []string{"route", "status"}),
	}
}

func (m *metrics) count(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
}

func (m *metrics) serve(w http.ResponseWriter, r *http.Request) error {
	m.handler.ServeHTTP(w, r)
	return nil
}

func health(db *store.Store) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := db.WriteProblem(r.Context()); err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	}
}
