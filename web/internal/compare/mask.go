package compare

import "regexp"

// A replacement puts a placeholder where its pattern matches.
type replacement struct {
	pattern *regexp.Regexp
	with    string
}

func replace(pattern, with string) replacement {
	return replacement{pattern: regexp.MustCompile(pattern), with: with}
}

// masks hide what differs between any two executions of one program.
var masks = []replacement{
	// User addresses have 9 to 12 digits. Shorter and longer numbers are data, such as 0x7fffffff.
	replace(`0[xX]0*[1-9a-fA-F][0-9a-fA-F]{8,11}\b`, "‹address›"),
	replace(`(^|[^\w:])(\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d?:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?`, "${1}‹time›"),
	replace(`\b\d+(\.\d+)?(e[-+]?\d+)? ?([nuµm]?s|[mu]?secs?|(milli|micro)?seconds)\b`, "‹time›"),
	replace(`(?i)\b((?:p?pid|tid|process)[ =:#]*)\d+\b`, "${1}‹pid›"),
	replace(`==\d+==`, "==‹pid›=="),
	replace(`(‹time›\]\[\w+\]\[)\d+\]`, "${1}‹pid›]"), // the logs of CUDA libraries
	replace(`/proc/\d+`, "/proc/‹pid›"),
	replace(`tmpxft_\w+|/cc[A-Za-z0-9]{6}\b`, "‹temporary›"), // of nvcc and gcc
}

func mask(line string) string {
	for _, m := range masks {
		line = m.pattern.ReplaceAllString(line, m.with)
	}
	return line
}
