package views

import (
	"strings"

	"github.com/a-h/templ"
)

// nameMark surrounds a name in a sentence. safeText escapes it in the text that machines send.
const nameMark = "\x00"

// markName sets off a name, such as a case's or a kernel's, for withNames.
func markName(name string) string { return nameMark + name + nameMark }

// withNames writes a sentence, with its marked names as code.
func withNames(text string) templ.Component {
	var html strings.Builder
	for i, part := range strings.Split(text, nameMark) {
		part = templ.EscapeString(part)
		if i%2 == 1 {
			part = "<code>" + part + "</code>"
		}
		html.WriteString(part)
	}
	return templ.Raw(html.String())
}
