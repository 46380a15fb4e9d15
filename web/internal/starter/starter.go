// Package starter holds small, working repros that the editor offers to start from.
package starter

import (
	"embed"
	"io/fs"

	"gpurepro/repro"
)

//go:embed */*
var folders embed.FS

// A Starter is one folder here.
type Starter struct{ Name, Label string }

// All lists the starters in the order in which they are offered.
var All = []Starter{
	{Name: "cuda", Label: "CUDA"},
	{Name: "opencl", Label: "OpenCL"},
	{Name: "vulkan", Label: "Vulkan"},
	{Name: "hip", Label: "HIP"},
	{Name: "blas", Label: "C with BLAS"},
	{Name: "pytorch", Label: "Python with PyTorch"},
}

// Files reads the starter.
func (s Starter) Files() (repro.Files, error) {
	folder, err := fs.Sub(folders, s.Name)
	if err != nil {
		return nil, err
	}
	return repro.DefaultLimits().ReadFolder(folder)
}
