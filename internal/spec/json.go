package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// The tags that YAML gives to JSON's types, and to the << key.
const (
	tagString = "!!str"
	tagInt    = "!!int"
	tagFloat  = "!!float"
	tagBool   = "!!bool"
	tagNull   = "!!null"
	tagMerge  = "!!merge"
)

// jsonParser builds the tree that the YAML parser would, so that one reader serves both.
type jsonParser struct {
	text    []byte
	decoder *json.Decoder
	// line is the line at the offset counted.
	line    int
	counted int64
}

func parseJSON(text []byte) (*yaml.Node, error) {
	p := jsonParser{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	p.decoder.UseNumber()
	top, err := p.value(0)
	return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{top}}, err
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	if err != nil {
		return nil, invalid(p.line, "not valid JSON: %v", err)
	}
	end := p.decoder.InputOffset()
	p.line += bytes.Count(p.text[p.counted:end], []byte("\n"))
	p.counted = end
	return token, nil
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, errTooDeep()
	}
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: scalar, Line: p.line}
	switch token := token.(type) {
	case json.Delim:
		node.Kind = object
		if token == '[' {
			node.Kind = list
		}
		return node, p.children(node, depth+1)
	case string:
		node.Tag, node.Value, node.Style = tagString, token, yaml.DoubleQuotedStyle
	case json.Number:
		node.Tag, node.Value = tagFloat, token.String()
	case bool:
		node.Tag, node.Value = tagBool, strconv.FormatBool(token)
	default:
		node.Tag, node.Value = tagNull, "null"
	}
	return node, nil
}

func (p *jsonParser) children(parent *yaml.Node, depth int) error {
	for p.decoder.More() {
		child, err := p.value(depth)
		if err != nil {
			return err
		}
		parent.Content = append(parent.Content, child)
	}
	_, err := p.token()
	return err
}

// formatJSON writes a tree that has no aliases, keeping the order of its members.
func formatJSON(top *yaml.Node, indent string) ([]byte, error) {
	var compact, indented bytes.Buffer
	writeJSON(&compact, top)
	if err := json.Indent(&indented, compact.Bytes(), "", indent); err != nil {
		return nil, fmt.Errorf("write the spec as JSON: %w", err)
	}
	return append(indented.Bytes(), '\n'), nil
}

func writeJSON(out *bytes.Buffer, node *yaml.Node) {
	switch {
	case node.Kind == object:
		writeJSONChildren(out, node, "{}", ",:")
	case node.Kind == list:
		writeJSONChildren(out, node, "[]", ",")
	case node.Tag == tagString:
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(node.Value) // a string always encodes, and a Buffer never fails
	default:
		out.WriteString(node.Value)
	}
}

// writeJSONChildren uses the separators in turn: an object's children are its keys and values.
func writeJSONChildren(out *bytes.Buffer, node *yaml.Node, brackets, separators string) {
	out.WriteByte(brackets[0])
	for i, child := range node.Content {
		if i > 0 {
			out.WriteByte(separators[i%len(separators)])
		}
		writeJSON(out, child)
	}
	out.WriteByte(brackets[1])
}
