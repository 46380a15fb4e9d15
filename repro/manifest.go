package repro

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	defaultTimeout   = 30 * time.Second
	maxManifestBytes = 256 << 10 // A manifest is parsed again each time that its report is loaded.
	maxTitleLength   = 200       // A title must fit a list's row and a link's preview.
)

var topKeys = append(strings.Fields("title about source needs timeout trace stacks params case"), sharedKeys...)

func parseManifest(text []byte) (*Repro, error) {
	if len(text) > maxManifestBytes {
		message := fmt.Sprintf("is larger than %s; move scripts into files of their own", Size(maxManifestBytes))
		return nil, &Problem{File: ManifestName, Message: message}
	}
	top, err := parseTable(text)
	if err != nil {
		return nil, err
	}
	top.allow(topKeys...)
	r := &Repro{
		Title:   parseTitle(top),
		About:   top.text("about", ""),
		Source:  parseSource(top),
		Needs:   parseNeeds(top),
		Timeout: cmp.Or(top.duration("timeout"), defaultTimeout),
		Stacks:  top.flag("stacks", true),
		Params:  parseParams(top.table("params")),
	}
	r.Trace = top.flag("trace", true) && (r.Uses(NeedCUDA) || r.Uses(NeedOpenCL))
	r.Cases = parseCases(top, r.Params, r.Timeout)
	r.features = top.doc.features
	if top.doc.problem != nil {
		return nil, top.doc.problem
	}
	return r, nil
}

func parseTitle(top table) string {
	title := strings.Join(strings.Fields(top.text("title", "")), " ")
	if utf8.RuneCountInString(title) > maxTitleLength {
		top.fail("title", "is longer than %d characters; put the rest in about", maxTitleLength)
	}
	if title == "" {
		return "Untitled repro"
	}
	return title
}

func parseSource(top table) string {
	source := top.text("source", "")
	address, err := url.Parse(source)
	onTheWeb := err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
	if source != "" && !onTheWeb {
		top.fail("source", "must be an address that starts with https://")
	}
	return source
}
