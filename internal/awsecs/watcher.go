package awsecs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pinionhq/pinion/internal/deploy"
)

// watcher batches the polls of every run that is following a rollout.
type watcher struct {
	mu sync.Mutex
	// next holds the coming round of each cluster that is being polled.
	next map[string]*round
}

// round is one read of all the services that were asked for since the last.
type round struct {
	services map[deploy.Address]bool
	done     chan struct{}
	live     *deploy.Live
	err      error
}

func newRound() *round {
	return &round{services: map[deploy.Address]bool{}, done: make(chan struct{}), live: deploy.NewLive()}
}

// Poll waits for the next read of a service's cluster, which begins after the call.
func (c *Client) Poll(ctx context.Context, service deploy.Address) (deploy.Resource, error) {
	w, cluster := &c.watcher, service.Cluster()
	w.mu.Lock()
	if w.next == nil {
		w.next = map[string]*round{}
	}
	if w.next[cluster] == nil {
		w.next[cluster] = newRound()
		go c.For(Caller{}).watch(context.WithoutCancel(ctx), cluster)
	}
	r := w.next[cluster]
	r.services[service] = true
	w.mu.Unlock()

	select {
	case <-r.done:
		return r.live.Resources[service], r.err
	case <-ctx.Done():
		return deploy.Resource{}, context.Cause(ctx)
	}
}

// watch polls a cluster until a round comes that nobody has asked for.
func (c *Client) watch(ctx context.Context, cluster string) {
	config := c.pool.config
	due := time.Now().Add(config.Poll)
	for {
		time.Sleep(time.Until(due))
		r := c.watcher.take(cluster)
		if r == nil {
			return
		}
		// Half of the quota is left for plans and for other callers.
		calls := float64(len(r.services)) / servicesPerCall
		fairShare := time.Duration(calls / (serviceReads.perSecond * config.RateMultiplier / 2) * float64(time.Second))
		due = time.Now().Add(max(config.Poll, fairShare))

		bounded, cancel := context.WithTimeoutCause(ctx, fairShare+time.Minute, errSlowRound)
		r.err = c.Read(bounded, deploy.Scope{Addresses: slices.Collect(maps.Keys(r.services))}, r.live)
		cancel()
		close(r.done)
	}
}

var errSlowRound = deploy.Errorf(deploy.CodeAWSUnavailable, "AWS has not answered DescribeServices for a minute")

func (w *watcher) take(cluster string) *round {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.next[cluster]
	if len(r.services) == 0 {
		delete(w.next, cluster)
		return nil
	}
	w.next[cluster] = newRound()
	return r
}
