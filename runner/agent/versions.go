package agent

import (
	"context"
	"errors"
	"fmt"

	"gpurepro/repro/wire"
)

// listVersions answers a sweep's question. It answers one at a time, so that a server cannot start tools without end.
func (a *agent) listVersions(ctx context.Context, query wire.VersionQuery) *wire.VersionList {
	a.listing.Lock()
	defer a.listing.Unlock()
	versions, err := a.versions(ctx, query)
	if err != nil {
		return &wire.VersionList{Sweep: query.Sweep, Problem: fmt.Sprintf("cannot list the versions (%v)", err)}
	}
	return &wire.VersionList{Sweep: query.Sweep, Versions: versions[max(0, len(versions)-wire.MaxVersions):]}
}

func (a *agent) versions(ctx context.Context, query wire.VersionQuery) ([]string, error) {
	switch {
	case query.Source == "":
		return a.runner.ToolkitVersions(ctx, query.Seat)
	case a.Accept != wire.AcceptApproved:
		return nil, errors.New("it accepts only presets, and so installs only toolkits")
	case a.installProblem != nil:
		return nil, a.installProblem
	}
	return a.runner.PackageVersions(ctx, query.Source, query.Package)
}
