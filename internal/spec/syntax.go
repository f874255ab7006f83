package spec

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
)

const commentHint = "JSON has no // or /* comments: remove them, or start them with #"

var (
	jsonStart   = regexp.MustCompile(`^\s*(\{|//|/\*)`)
	jsonComment = regexp.MustCompile(`(^|[\s,])(//|/\*)`)
	needsQuotes = regexp.MustCompile("[-:,] +([@%`]|\\*\\W)|^[- ]*\\w+: +\\w[^#]*: ")
)

func looksLikeJSON(text []byte) bool { return jsonStart.Match(text) }

// checkNoComments refuses the comments of a would-be JSON file, which YAML takes for part of a value.
func checkNoComments(node *yaml.Node) error {
	if node.Kind == scalar && node.Style == 0 && jsonComment.MatchString(node.Value) {
		return invalid(node.Line, commentHint)
	}
	for _, child := range node.Content {
		if err := checkNoComments(child); err != nil {
			return err
		}
	}
	return nil
}

func syntaxError(text []byte, err error) error {
	line, message := 0, err.Error()
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		line, message = load.Mark.Line, load.Message
		if start := load.ContextMark.Line; start > 0 && start != line {
			message += fmt.Sprintf(", %s that starts on line %d", load.ContextMsg, start)
		}
	}
	if hint := likelyCause(text, line); hint != "" {
		message += "; " + hint
	}
	return invalid(line, "not valid YAML or JSON: %s", message).Because(err)
}

// likelyCause names the usual reasons for a syntax error, which the parser's message does not.
func likelyCause(text []byte, line int) string {
	trimmed := bytes.TrimSpace(text)
	before, _, noBreakSpace := bytes.Cut(text, []byte("\u00a0"))
	switch {
	case bytes.HasPrefix(trimmed, []byte("```")):
		return "remove the ``` lines around the spec"
	case noBreakSpace:
		return fmt.Sprintf("line %d has a no-break space, as text copied from a web page may: type a plain one", 1+bytes.Count(before, []byte("\n")))
	case looksLikeJSON(text) && jsonComment.Match(text):
		return commentHint
	case looksLikeJSON(text):
		return ""
	case !bytes.ContainsAny(trimmed, "\r\n"):
		return curlHint
	case bytes.Contains(text, []byte("\n\t")):
		return "YAML is indented with spaces, not tabs"
	case needsQuotes.Match(lineOf(text, line)):
		return "text that starts with * @ % or `, or holds a colon and a space, needs quotes"
	}
	return ""
}

func lineOf(text []byte, number int) []byte {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return nil
}
