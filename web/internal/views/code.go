package views

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"gpurepro/internal/listing"
	"gpurepro/repro"
	"gpurepro/store"
)

// A CodePage shows a kernel's generated code beside its source, or how it differs between two builds.
type CodePage struct {
	Page
	Report store.Report
	A, B   *CodeSide    // B is nil unless they are compared
	Kernel int          // from 1; any other number leaves the choice to the page
	Form   listing.Form // so does none
}

// A CodeSide is the generated code of one case in one run.
type CodeSide struct {
	Run     store.Run
	Code    repro.GeneratedCode
	Listing listing.Listing
	Files   repro.Files
}

// A codeAddress names a listing, or two to compare.
type codeAddress struct {
	run    store.Run
	params url.Values
}

func addressOf(run store.Run, code repro.GeneratedCode) codeAddress {
	return codeAddress{run: run}.with("case", code.Case).with("suspect", code.Suspect)
}

func (a codeAddress) against(run store.Run, code repro.GeneratedCode) codeAddress {
	if run.ID != a.run.ID {
		a = a.with("against", run.ID)
	}
	return a.with("against_case", code.Case).with("against_suspect", code.Suspect)
}

func (a codeAddress) with(name, value string) codeAddress {
	params := url.Values{}
	for known := range a.params {
		params.Set(known, a.params.Get(known))
	}
	if value != "" {
		params.Set(name, value)
	}
	return codeAddress{run: a.run, params: params}
}

func (a codeAddress) page() string { return PinnedPath(a.run) + "/code?" + a.params.Encode() }

func (a codeAddress) text() string {
	return "/api/v1/runs/" + a.run.ID + "/code.txt?" + a.params.Encode()
}

func (p CodePage) address() codeAddress {
	address := addressOf(p.A.Run, p.A.Code)
	if p.B != nil {
		return address.against(p.B.Run, p.B.Code)
	}
	return address
}

func (p CodePage) kernelPath(number int, form listing.Form) string {
	return p.address().with("kernel", strconv.Itoa(number)).with("form", string(form)).page()
}

// pairs has no B sides unless the page is a diff.
func (p CodePage) pairs() []listing.Pair {
	if p.B == nil {
		return listing.Pairs(p.A.Listing, listing.Listing{})
	}
	return listing.Pairs(p.A.Listing, p.B.Listing)
}

// choose settles the kernel and the form. A diff opens at the first kernel that differs.
func (p *CodePage) choose(pairs []listing.Pair) listing.Pair {
	if len(pairs) == 0 {
		return listing.Pair{}
	}
	if p.Kernel < 1 || p.Kernel > len(pairs) {
		p.Kernel = 1 + max(0, slices.IndexFunc(pairs, func(pair listing.Pair) bool {
			return p.B != nil && pair.A != nil && pair.B != nil && pair.Differs(telling(pair))
		}))
	}
	if p.Form == "" {
		p.Form = telling(pairs[p.Kernel-1])
	}
	return pairs[p.Kernel-1]
}

// telling is SASS unless a side has only PTX.
func telling(pair listing.Pair) listing.Form {
	if pair.A != nil && len(pair.A.SASS) == 0 || pair.B != nil && len(pair.B.SASS) == 0 {
		return listing.PTX
	}
	return listing.SASS
}

// verdictOn says in a few words how a kernel compares.
func verdictOn(pair listing.Pair) string {
	switch form := telling(pair); {
	case pair.B == nil:
		return "only in A"
	case pair.A == nil:
		return "only in B"
	case pair.Differs(form):
		return form.Name() + " differs"
	default:
		return "same " + form.Name()
	}
}

// kernelColumns head the figures of kernelFigures.
var kernelColumns = []string{"For", "Instructions", "Registers", "Spills", "Shared memory", "Stack"}

func kernelFigures(k repro.Kernel) []string {
	if k.Instructions == 0 {
		return []string{safeText(k.Arch) + ", PTX only", "–", "–", "–", "–", "–"}
	}
	registers := fmt.Sprint(k.Registers)
	if k.Registers == 0 { // A device function uses those of the kernel that calls it.
		registers = "–"
	}
	return []string{
		safeText(k.Arch), fmt.Sprint(k.Instructions), registers, k.Spills.String(), k.Shared.String(), k.Stack.String(),
	}
}

// pairFigures shows both values of a figure that differs.
func pairFigures(pair listing.Pair) []string {
	figures := kernelFigures(pair.Either().Kernel)
	if pair.A != nil && pair.B != nil {
		for i, inB := range kernelFigures(pair.B.Kernel) {
			if inB != figures[i] {
				figures[i] += " → " + inB
			}
		}
	}
	return figures
}
