package check

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var tagPattern = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}+\-=._:/@]*$`)

func tags(resource field) {
	list := resource.at("tags").withCode(CodeInvalidTags)
	list.atMost(50)
	list.distinct("key")
	for tag := range list.items() {
		tag.at("key").require("give the tag a key")
		tagText(tag.at("key"), 128)
		tagText(tag.at("value"), 256)
	}
}

func tagText(text field, limit int) {
	switch length := utf8.RuneCountInString(text.Text()); {
	case length > limit:
		text.refuse("has %d characters; shorten it to %d", length, limit)
	case !tagPattern.MatchString(text.Text()):
		text.refuse("%q has a character that ECS refuses in tags; use letters, digits, spaces and + - = . _ : / @", text.Text())
	case strings.HasPrefix(strings.ToLower(text.Text()), "aws:"):
		text.refuse("%q starts with aws:, which is reserved for AWS; change or remove the tag", text.Text())
	}
}
