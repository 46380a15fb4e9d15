package web

import (
	"cmp"
	"strings"
)

// A trait is a part of a User-Agent header, and what it stands for.
type trait struct{ mark, name string }

// Browsers also name those that they descend from, so each list has the most particular first.
var (
	browserTraits = []trait{
		{mark: "Edg", name: "Edge"}, {mark: "OPR/", name: "Opera"}, {mark: "Firefox/", name: "Firefox"},
		{mark: "FxiOS/", name: "Firefox"}, {mark: "Chrome/", name: "Chrome"}, {mark: "CriOS/", name: "Chrome"},
		{mark: "Safari/", name: "Safari"},
	}
	systemTraits = []trait{
		{mark: "Android", name: "Android"}, {mark: "like Mac OS X", name: "iOS"}, {mark: "Mac OS X", name: "macOS"},
		{mark: "Windows", name: "Windows"}, {mark: "CrOS", name: "ChromeOS"}, {mark: "Linux", name: "Linux"},
	}
)

// browserName says enough for someone to tell their sessions apart, such as "Firefox on Linux".
func browserName(userAgent string) string {
	first := func(traits []trait) string {
		for _, t := range traits {
			if strings.Contains(userAgent, t.mark) {
				return t.name
			}
		}
		return ""
	}
	name := cmp.Or(first(browserTraits), "A browser")
	if system := first(systemTraits); system != "" {
		name += " on " + system
	}
	return name
}
