package views

import "slices"

// A Provider is a service that people sign in through.
type Provider struct {
	Kind, Name string
	LinkedAs   []string // the viewer's names there, if they sign in through it
}

// WaysIn are the server's providers, and the viewer's means of signing in again.
type WaysIn struct {
	Providers []Provider
	Token     bool // the viewer has an API token
}

// A SignInForm is the state of the sign-in page.
type SignInForm struct {
	Ways    WaysIn
	Next    string // the page to return to
	Problem string // with the last sign-in through a provider
	Token   Field
}

// lockoutWarning is for a viewer who is about to sign out. It is empty if they can sign in again by themselves.
func (w WaysIn) lockoutWarning(v Viewer) string {
	isLinked := func(p Provider) bool { return len(p.LinkedAs) > 0 }
	switch {
	case w.Token || slices.ContainsFunc(w.Providers, isLinked):
		return ""
	case v.Admin:
		return "Once signed out, you can get back in only by running “gpurepro admin-link” on the server."
	default:
		return "Once signed out, you can get back in only with a new link from an administrator."
	}
}

func (w WaysIn) signOutQuestion(v Viewer) string {
	if warning := w.lockoutWarning(v); warning != "" {
		return warning + " Sign out anyway?"
	}
	return ""
}
