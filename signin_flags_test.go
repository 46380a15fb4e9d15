package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAProviderThatIsHalfSetUpOrInsecureIsRefused(t *testing.T) {
	for flags, want := range map[signInFlags]string{
		{}: "<nil>",
		{OIDCIssuer: "https://id.example.org/", OIDCID: "site"}: "<nil>",
		{OIDCIssuer: "http://[::1]:9", OIDCID: "site"}:          "<nil>",
		{OIDCIssuer: "http://id.example.org", OIDCID: "site"}:   "https://",
		{OIDCIssuer: "id.example.org", OIDCID: "site"}:          "https://",
		{OIDCSecret: "secret"}:                                  "--oidc-issuer",
		{GitHubID: "app"}:                                       "--github-client-secret",
	} {
		_, oidcErr := flags.oidc()
		_, gitHubErr := flags.gitHub()
		if got := fmt.Sprint(errors.Join(oidcErr, gitHubErr)); !strings.Contains(got, want) {
			t.Errorf("%+v gave %s", flags, got)
		}
	}
}

func TestAProvidersSecretMayComeFromAFileThroughTheEnvironment(t *testing.T) {
	t.Setenv("GPUREPRO_GITHUB_CLIENT_SECRET", "secret\r\n")
	parsed, err := newParser().Parse([]string{"serve", "--github-client-id", "app"})
	if err != nil {
		t.Fatal(err)
	}
	got, err := parsed.Selected().Target.Interface().(serveCommand).gitHub()
	if err != nil || got.ClientSecret != "secret" || got.URL != "https://github.com" {
		t.Errorf("got %+v, %v", got, err)
	}
}
