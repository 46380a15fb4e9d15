package share

import (
	"regexp"
	"strings"
)

// plainWord matches what no site takes for markup, a link, a mention or an emoji.
var plainWord = regexp.MustCompile(
	`^(·|[(“]?([\pL\pN\pM]+([-_'’，。、：][\pL\pN\pM]+)*|\d+(\.\d+)+)[%×]?[)”]?[.,;:!?…。]?)$`)

// escapeText makes users' text safe inside a line of ours. It uses code spans because a backslash does
// not stop GitHub or Discourse from acting on "@name", "#12" or "example.com".
func escapeText(text string) string {
	words := strings.Fields(oneLine(text))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = codeSpan(word)
		}
	}
	return strings.Join(words, " ")
}

var backticks = regexp.MustCompile("`+")

// maxBackticks bounds a delimiter, since some parsers count only so many backticks.
const maxBackticks = 30

func longestBackticks(text string) int {
	longest := 0
	for _, run := range backticks.FindAllStringIndex(text, -1) {
		longest = max(longest, run[1]-run[0])
	}
	return longest
}

func codeSpan(text string) string {
	text = backticks.ReplaceAllStringFunc(oneLine(text), func(run string) string { return clip(run, maxBackticks) })
	mark := strings.Repeat("`", longestBackticks(text)+1)
	if len(mark) > 1 {
		text = " " + text + " "
	}
	return mark + text + mark
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

func codeBlock(language, text string) string {
	text = strings.TrimSuffix(text, "\n")
	longest := longestBackticks(text)
	if longest > maxBackticks {
		return "    " + lineEnd.ReplaceAllString(text, "\n    ")
	}
	fence := strings.Repeat("`", max(longest+1, 3))
	return fence + language + "\n" + text + "\n" + fence
}

var unsafeInLink = strings.NewReplacer(" ", "%20", "<", "%3C", ">", "%3E", "`", "%60")

func link(address string) string { return "<" + unsafeInLink.Replace(oneLine(address)) + ">" }
