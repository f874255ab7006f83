package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/pinionhq/pinion/internal/deploy"
)

const (
	maxMistakes = 100
	maxDepth    = 32
	maxKeyBytes = 255
	notText     = "it must be UTF-8 text, with no NUL"
)

var newline = []byte("\n")

// jsonCheck walks a body's tokens beside its schema. A tree would have lost its lines and its repeated keys.
type jsonCheck struct {
	body    []byte
	decoder *json.Decoder
	// line is that of offset.
	line, offset int

	lines    map[string]int
	mistakes []deploy.Mistake
}

// checkJSON finds every way in which well-formed JSON departs from a schema.
func checkJSON(body []byte, schema *openapi3.Schema) *jsonCheck {
	c := &jsonCheck{body: body, decoder: json.NewDecoder(bytes.NewReader(body)), line: 1, lines: map[string]int{}}
	c.decoder.UseNumber()
	c.value("", schema, 0)
	return c
}

func (c *jsonCheck) token() json.Token {
	token, _ := c.decoder.Token() // The body is well-formed.
	end := int(c.decoder.InputOffset())
	c.line, c.offset = c.line+bytes.Count(c.body[c.offset:end], newline), end
	return token
}

func (c *jsonCheck) add(path, message string) {
	if message != "" && len(c.mistakes) < maxMistakes {
		c.mistakes = append(c.mistakes, deploy.Mistake{Path: path, Line: c.lines[path], Message: message})
	}
}

var anything = &openapi3.Schema{}

func (c *jsonCheck) value(path string, schema *openapi3.Schema, depth int) {
	if len(schema.AllOf) == 1 {
		schema = schema.AllOf[0].Value
	}
	if depth > maxDepth || len(c.mistakes) == maxMistakes {
		c.add(path, "it is nested too deeply")
		_ = c.decoder.Decode(new(json.RawMessage)) // The body is well-formed.
		return
	}
	token := c.token()
	if c.lines[path] == 0 {
		c.lines[path] = c.line
	}
	if token == nil {
		// A null is often a look-up that failed, and leaving out planId or services widens a run.
		if schema != anything {
			c.add(path, "it must not be null; give a value, or leave it out")
		}
		return
	}
	if schema.Type != nil && !schema.Type.Is(typeOf(token)) {
		wanted := spokenTypes[schema.Type.Slice()[0]]
		if len(schema.Required) > 0 {
			wanted += ", with " + strings.Join(schema.Required, " and ")
		}
		c.add(path, "it must be "+wanted)
		schema = anything
	}

	switch token := token.(type) {
	case json.Delim:
		if token == '{' {
			c.object(path, schema, depth)
		} else {
			c.list(path, schema, depth)
		}
		c.token()
	case json.Number:
		number, _ := token.Float64() // One out of range is infinite, which no schema allows.
		c.add(path, violation(schema, number))
	case string:
		c.add(path, textViolation(schema, token))
	}
}

func (c *jsonCheck) object(path string, schema *openapi3.Schema, depth int) {
	given := map[string]bool{}
	for c.decoder.More() {
		key := c.token().(string)
		at := strings.TrimPrefix(path+"."+key[:min(len(key), maxKeyBytes)], ".")
		c.lines[at] = c.line
		member := anything
		switch {
		case given[key]:
			c.add(at, "it is given twice")
		case !deploy.IsText(key) || len(key) > maxKeyBytes:
			c.add(at, fmt.Sprintf("a name must be text of at most %d bytes", maxKeyBytes))
		case schema.Properties[key] != nil:
			member = schema.Properties[key].Value
		case schema.AdditionalProperties.Schema != nil:
			member = schema.AdditionalProperties.Schema.Value
		case schema.Type != nil:
			c.add(at, "no such field; "+deploy.Choices(key, slices.Sorted(maps.Keys(schema.Properties))))
		}
		given[key] = true
		c.value(at, member, depth+1)
	}
	for _, key := range schema.Required {
		if !given[key] {
			c.add(path, fmt.Sprintf("%q is missing", key))
		}
	}
	c.add(path, countViolation(len(given), schema.MinProps, schema.MaxProps))
}

func (c *jsonCheck) list(path string, schema *openapi3.Schema, depth int) {
	item, count := anything, 0
	if schema.Items != nil {
		item = schema.Items.Value
	}
	for ; c.decoder.More(); count++ {
		c.value(fmt.Sprintf("%s[%d]", path, count), item, depth+1)
	}
	c.add(path, countViolation(count, schema.MinItems, schema.MaxItems))
}

var spokenTypes = map[string]string{
	openapi3.TypeObject: "an object", openapi3.TypeArray: "a list", openapi3.TypeString: "a string",
	openapi3.TypeInteger: "a whole number", openapi3.TypeBoolean: "true or false",
}

func typeOf(token json.Token) string {
	switch token := token.(type) {
	case json.Delim:
		if token == '{' {
			return openapi3.TypeObject
		}
		return openapi3.TypeArray
	case json.Number:
		if _, err := token.Int64(); err != nil {
			return openapi3.TypeNumber
		}
		return openapi3.TypeInteger
	case bool:
		return openapi3.TypeBoolean
	}
	return openapi3.TypeString
}

func countViolation(count int, least uint64, most *uint64) string {
	switch {
	case uint64(count) < least:
		return "it must not be empty"
	case most != nil && uint64(count) > *most:
		return fmt.Sprintf("it may hold at most %d", *most)
	}
	return ""
}

func textViolation(schema *openapi3.Schema, text string) string {
	if !deploy.IsText(text) {
		return notText
	}
	if schema.Format != "date-time" {
		return violation(schema, text)
	}
	if new(time.Time).UnmarshalText([]byte(text)) != nil {
		return "it must be a time such as 2030-01-31T17:00:00Z"
	}
	return ""
}

// violation says how a string or a number breaks its schema, or is empty.
func violation[T string | float64](schema *openapi3.Schema, value T) string {
	broken, ok := errors.AsType[*openapi3.SchemaError](schema.VisitJSON(value))
	if !ok {
		return ""
	}
	switch broken.SchemaField {
	case "enum":
		var choices []string
		for _, choice := range schema.Enum {
			choices = append(choices, fmt.Sprint(choice))
		}
		return "no such value; " + deploy.Choices(fmt.Sprint(value), choices)
	case "pattern":
		return fmt.Sprintf("it must look like %v", schema.Example)
	case "minLength":
		return "it must not be empty"
	}
	return broken.Reason
}
