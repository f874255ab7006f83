package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pinionhq/pinion/internal/deploy"
)

const maxBodyBytes = 4 << 20

func readBytes(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		return nil, deploy.Errorf(deploy.CodeTooLarge, "the body is larger than %d MiB", limit>>20)
	} else if err != nil {
		return nil, deploy.Errorf(deploy.CodeInvalidRequest, "the body was cut short").Because(err)
	}
	return body, nil
}

// withBody reads a JSON body, whatever its Content-Type, and passes it on if it fits the route's schema.
// Mistakes that use finds in it are given their lines.
func withBody[T any](h *handler, w http.ResponseWriter, r *http.Request, use func(T) (status int, answer any, err error)) {
	var request T
	var status int
	var answer any
	lines, err := h.decode(w, r, &request)
	if err == nil {
		status, answer, err = use(request)
	}
	if failure, ok := errors.AsType[*deploy.Error](err); ok && failure.Code == deploy.CodeInvalidRequest && len(failure.Mistakes) > 0 {
		err = deploy.Invalid(failure.Code, located(failure.Mistakes, lines)...)
	}
	h.reply(w, r, status, answer, err)
}

func (h *handler) decode(w http.ResponseWriter, r *http.Request, into any) (lines map[string]int, err error) {
	body, err := readBytes(w, r, maxBodyBytes)
	if err != nil {
		return nil, err
	}
	body, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if err != nil || !utf8.Valid(body) {
		return nil, deploy.Invalid(deploy.CodeInvalidRequest, deploy.Mistake{Message: "the body is not UTF-8 text"})
	}
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	if syntax, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal(body, new(json.RawMessage))); malformed {
		return nil, deploy.Invalid(deploy.CodeInvalidRequest, deploy.Mistake{
			Line: 1 + bytes.Count(body[:syntax.Offset], newline), Message: fmt.Sprintf("the body is not JSON: %v", syntax),
		})
	}

	check := checkJSON(body, h.operation(r).RequestBody.Value.Content.Get("application/json").Schema.Value)
	if len(check.mistakes) > 0 {
		return nil, deploy.Invalid(deploy.CodeInvalidRequest, check.mistakes...)
	}
	if err := json.Unmarshal(body, into); err != nil {
		return nil, deploy.Invalid(deploy.CodeInvalidRequest, deploy.Mistake{Message: err.Error()})
	}
	return check.lines, nil
}

// located gives each mistake the line of its path, or of the nearest thing around it that the body has.
func located(mistakes []deploy.Mistake, lines map[string]int) []deploy.Mistake {
	placed := make([]deploy.Mistake, len(mistakes))
	for i, mistake := range mistakes {
		for path := mistake.Path; mistake.Line == 0 && path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
			mistake.Line = lines[path]
		}
		placed[i] = mistake
	}
	return placed
}
