package runner

import (
	"context"
	"time"

	"github.com/pinionhq/pinion/internal/awsecs"
	"github.com/pinionhq/pinion/internal/deploy"
)

// isOutage counts bad credentials too: they worked when the run planned, so they are being renewed.
func isOutage(err error) bool {
	code := deploy.CodeOf(err)
	return code == deploy.CodeAWSUnavailable || code == deploy.CodeAWSCredentials
}

// mayPass reports whether a read's error is an outage that is still worth waiting out.
func (e *execution) mayPass(err error, since time.Time) bool {
	return isOutage(err) && time.Since(since) < e.Patience
}

// outlast repeats a read through an outage.
func outlast[T any](ctx context.Context, e *execution, read func() (T, error)) (T, error) {
	for began := time.Now(); ; {
		result, err := read()
		if !e.mayPass(err, began) {
			return result, err
		}
		if err := awsecs.Sleep(ctx, e.Poll); err != nil {
			return result, err
		}
	}
}
