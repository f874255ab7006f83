package awsecs

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/pinionhq/pinion/internal/deploy"
)

const (
	readTimeout  = 20 * time.Second
	readAttempts = 4
	// parallelReads is enough to keep a quota's refill in use.
	parallelReads = 20
)

// read makes one read. It outlasts throttling, and tries again a few times if there is no answer.
func read[I, O, Options any](ctx context.Context, c *Client, call func(context.Context, *I, ...Options) (*O, error), input *I) (*O, error) {
	name := strings.TrimSuffix(reflect.TypeFor[I]().Name(), "Input")
	limiter := c.limiter(name)
	var output *O
	err := c.retryRead(ctx, name, func(ctx context.Context) (err error) {
		if err = limiter.wait(ctx, c.caller.Urgent); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		output, err = call(ctx, input)
		c.tally(name, limiter, err)
		return err
	})
	return output, err
}

func (c *Client) retryRead(ctx context.Context, name string, attempt func(context.Context) error) error {
	pauses, silences := c.pauses(), 0
	for {
		err := attempt(ctx)
		result := outcomeOf(err)
		if result == unanswered {
			silences++
		}
		switch {
		case result == succeeded:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case result == refused, silences == readAttempts:
			return explain(name, err)
		}
		if err := Sleep(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
}

func (c *Client) pauses() backoff.BackOff {
	poll := c.pool.config.Poll
	return &backoff.ExponentialBackOff{InitialInterval: poll / 4, MaxInterval: 5 * poll, Multiplier: 2, RandomizationFactor: 0.3}
}

// tally tells the limiter and the metrics how a call went.
func (c *Client) tally(name string, limiter *limiter, err error) {
	result := outcomeOf(err)
	c.pool.config.Metrics.AWSCalls.WithLabelValues(name, string(result)).Inc()
	if result == throttled {
		c.pool.config.Metrics.Throttles.WithLabelValues(name).Inc()
		limiter.throttled()
	} else {
		limiter.accepted()
	}
}

// eachPage calls page with each token in turn. A page may be short and still not be the last.
func eachPage(page func(token *string) (next *string, err error)) error {
	var token *string
	for {
		next, err := page(token)
		if err != nil || aws.ToString(next) == "" {
			return err
		}
		token = next
	}
}

// inBatches reads items in parallel, size at a time.
func inBatches[T any](ctx context.Context, items []T, size int, read func(context.Context, []T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for batch := range slices.Chunk(items, size) {
		group.Go(func() error { return read(ctx, batch) })
	}
	return group.Wait()
}

// Answer is what a write returned. Each write fills in the part that it has.
type Answer struct {
	Service     deploy.Resource
	RevisionARN string
	Task        deploy.LiveTask
}

// Intent is called just before each attempt at a write. It gives the time by which the attempt must end.
type Intent func() (deadline time.Time, err error)

// Write makes a call, and repeats it only when AWS has said that it was not carried out.
// The context ends its waits, but not an attempt in flight. The error is ErrNoAnswer
// if the outcome is unknown; any other means that nothing was written.
func (c *Client) Write(ctx context.Context, call deploy.Call, intent Intent) (Answer, error) {
	name := call.Operation
	op, limiter, pauses := operations[name], c.limiter(name), c.pauses()
	var firstRefusal time.Time
	for {
		if limiter.isEmpty() {
			c.waiting("waiting on AWS's rate limit for %s", name)
		}
		if err := limiter.wait(ctx, c.caller.Urgent); err != nil {
			return Answer{}, err
		}
		deadline, err := intent()
		if err != nil {
			return Answer{}, err
		}
		attempt, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		output, err := op.send(attempt, c.session, call.Input)
		cancel()
		c.tally(name, limiter, err)

		switch result := outcomeOf(err); {
		case result == succeeded:
			return answerOf(output), nil
		case result == unanswered:
			return Answer{}, fmt.Errorf("%w to %s: %s", ErrNoAnswer, name, messageOf(err))
		case result == throttled:
			c.waiting("waiting on AWS's rate limit for %s", name)
			continue
		case is(err, op.done...):
			return Answer{}, nil
		case firstRefusal.IsZero():
			firstRefusal = time.Now()
		}
		if !is(err, op.notYet...) || time.Since(firstRefusal) > c.pool.config.Patience {
			return Answer{}, explain(name, err)
		}
		c.waiting("AWS is not ready for %s: %s", name, messageOf(err))
		if err := Sleep(ctx, pauses.NextBackOff()); err != nil {
			return Answer{}, err
		}
	}
}

func answerOf(output any) Answer {
	switch output := output.(type) {
	case *ecs.CreateServiceOutput:
		return Answer{Service: serviceOf(output.Service)}
	case *ecs.UpdateServiceOutput:
		return Answer{Service: serviceOf(output.Service)}
	case *ecs.RegisterTaskDefinitionOutput:
		return Answer{RevisionARN: revisionOf(output.TaskDefinition, nil).ARN}
	case *ecs.RunTaskOutput:
		return Answer{Task: launchedTask(output)}
	}
	return Answer{}
}
