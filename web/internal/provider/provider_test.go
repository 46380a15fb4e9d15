package provider

import (
	"strings"
	"testing"
)

func TestGitHubsAPIIsFoundFromItsSite(t *testing.T) {
	for site, want := range map[string]string{
		"https://github.com":      "https://api.github.com",
		"https://lab.ghe.com":     "https://api.lab.ghe.com",
		"https://git.example.org": "https://git.example.org/api/v3",
	} {
		if got := (gitHub{site: site}).api(); got != want {
			t.Errorf("%s has its API at %s", site, got)
		}
	}
}

func TestAnyProfileGivesAUsableName(t *testing.T) {
	for want, candidates := range map[string][]string{
		"ada":                   {"ada@example.org", "Ada Lovelace"},
		"Ada Lovelace":          {"two\nlines", " Ada Lovelace "},
		"علی\u200cرضا":          {"\u200c", "علی\u200cرضا"},
		"contributor":           {"", "\u202eadmin"},
		strings.Repeat("é", 50): {strings.Repeat("é", 99)},
	} {
		if got := publicName(candidates...); got != want {
			t.Errorf("%q gave %q", candidates, got)
		}
	}
}
