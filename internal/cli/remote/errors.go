package remote

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/pinionhq/pinion/api"
)

// ErrUnreadable marks a success whose body was cut short, or is not Pinion's.
var ErrUnreadable = errors.New("unreadable answer")

var errNoAnswer = errors.New("no answer")

// ProblemError is a refusal. Its Code is empty if it came from something other than
// Pinion, such as a load balancer.
type ProblemError struct{ api.Problem }

func (p *ProblemError) Error() string { return p.Detail }

// IsOutage reports whether the same call may well succeed in a moment.
func IsOutage(err error) bool {
	if problem, ok := errors.AsType[*ProblemError](err); ok {
		// The server has been patient with AWS already.
		if strings.HasPrefix(problem.Code, "aws_") {
			return false
		}
		return problem.Status >= http.StatusInternalServerError || problem.Status == http.StatusTooManyRequests
	}
	return errors.Is(err, errNoAnswer)
}

func noAnswer(request *http.Request, err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return fmt.Errorf("%w from %s: %w", errNoAnswer, request.URL.Host, errors.Unwrap(err))
}

func problemOf(response *http.Response) *ProblemError {
	const maxBytes = 16 << 20
	var problem ProblemError
	if err := json.NewDecoder(io.LimitReader(response.Body, maxBytes)).Decode(&problem); err != nil || problem.Code == "" || problem.Detail == "" {
		problem = ProblemError{api.Problem{Detail: response.Request.URL.Host + " answered " + response.Status}}
		if location := response.Header.Get("Location"); location != "" {
			problem.Detail += " and points to " + location + "; check PINION_URL"
		}
	}
	problem.Status = response.StatusCode
	return &problem
}
