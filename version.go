package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"gpurepro/repro/wire"
)

// version is set by the linker in release builds.
var version string

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Printf("gpurepro %s (%s/%s, agent protocol %d)\n",
		release(), runtime.GOOS, runtime.GOARCH, wire.Version)
	return err
}

func release() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
