package api

import (
	"bytes"
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"hopring/node"
	"hopring/ring"
)

// kind is the label of a request. No label comes from what a client sends, so their number is bounded.
type kind int

const (
	kindRedirect kind = iota
	kindAPI
	kindOperations
)

var kindNames = [...]string{"redirect", "api", "operations"}

type metrics struct {
	node     *node.Node
	registry *prometheus.Registry
	latency  [len(kindNames)]prometheus.Observer
	// Plain counters, since finding a labelled one would cost a redirect more than the rest of its work.
	requests  [len(kindNames)][600]atomic.Uint64
	redirects [ring.Slots]atomic.Uint64
}

func newMetrics(n *node.Node) *metrics {
	m := &metrics{node: n, registry: prometheus.NewRegistry()}
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "hopring_request_duration_seconds", Help: "Time to answer a request.",
		Buckets: []float64{.00001, .0001, .001, .005, .025, .1, .5, 1, 5},
	}, []string{"kind"})
	for k, name := range kindNames {
		m.latency[k] = latency.WithLabelValues(name)
	}
	m.registry.MustRegister(latency, m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) observe(k kind, status int, took time.Duration) {
	m.requests[k][status].Add(1)
	m.latency[k].Observe(took.Seconds())
}

func (m *metrics) serve(context.Context, *nothing) (*document, error) {
	families, err := m.registry.Gather()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return nil, err
		}
	}
	return &document{string(expfmt.NewFormat(expfmt.TypeTextPlain)), text.Bytes()}, nil
}

// Describe says nothing, which lets the set of series follow the node's replicas.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	series := func(valueType prometheus.ValueType) func(name, help string, value uint64, labels prometheus.Labels) {
		return func(name, help string, value uint64, labels prometheus.Labels) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc("hopring_"+name, help, nil, labels), valueType, float64(value))
		}
	}
	counter, gauge := series(prometheus.CounterValue), series(prometheus.GaugeValue)
	for k, name := range kindNames {
		for status := range m.requests[k] {
			// Errors start at zero, or their first appearance would not count as a rise.
			if n := m.requests[k][status].Load(); n > 0 || status == 500 || status == 503 {
				counter("requests_total", "Requests answered.", n, prometheus.Labels{"kind": name, "code": strconv.Itoa(status)})
			}
		}
	}
	g := m.node.Gauges()
	for shard := range g.Shards {
		counter("shard_redirects_total", "Redirects that this node served for a shard's links.", m.redirects[shard].Load(), prometheus.Labels{"shard": strconv.Itoa(shard)})
	}
	counter("cache_misses_total", "Redirect requests that the cache could not answer.", g.CacheMisses, nil)
	counter("clicks_dropped_total", "Clicks that were not counted because too many were waiting.", g.DroppedClicks, nil)
	counter("clicks_without_detail_total", "Clicks that were counted without their detail because too many were waiting.", g.BareClicks, nil)
	counter("click_log_dropped_total", "Lines that the click log could not write.", g.UnloggedClicks, nil)
	gauge("cache_size_bytes", "Size of the redirect cache.", g.CacheBytes, nil)
	gauge("ready", "1 if /-/ready answers 200.", one(m.node.Ready() == nil), nil)
	gauge("members", "Nodes in the cluster.", uint64(g.Members), nil)
	gauge("members_reachable", "Nodes that this one is connected to, itself included.", uint64(len(g.Reachable)), nil)
	gauge("disk_free_bytes", "Free space on the data folder's disk.", g.DiskFree, nil)
	gauge("disk_full", "1 if the node refuses writes for want of disk.", one(g.DiskFull), nil)
	if view, err := m.node.View(); err == nil {
		for _, e := range view.Vanity.Environments {
			environment := prometheus.Labels{"environment": e.Name}
			gauge("vanity_version", "The version that is live in an environment on this node.", e.Live, environment)
			if e.Source != nil {
				gauge("vanity_source_failing", "1 while an environment's source gives no good file.", one(e.Source.Failure != ""), environment)
			}
		}
	}
	for _, r := range g.Groups {
		group := prometheus.Labels{"group": "control"}
		if r.Group != ring.Control {
			group["group"] = strconv.Itoa(int(r.Group))
			gauge("shard_links", "Links in this node's copy of a shard.", r.Applied.Links, prometheus.Labels{"shard": group["group"]})
		}
		gauge("group_leader", "1 if this node leads the group.", one(r.Leading), group)
		counter("group_terms_total", "The group's term, which rises with each election.", r.Term, group)
		counter("group_entries_applied_total", "The last log entry that this replica has applied.", r.Applied.Index, group)
		if r.Leading {
			gauge("group_lag_entries", "On a leader: log entries that its slowest replica lacks.", r.Lag, group)
			gauge("group_replicas_behind", "On a leader: replicas that are down or not caught up.", uint64(len(ring.Holders(r.Applied.Members))-len(r.CaughtUp)), group)
		}
	}
}

func one(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
