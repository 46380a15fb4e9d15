package software

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"gpurepro/repro"
)

// A library is a GPU's driver, runtime or library of routines.
type library struct {
	name  string
	files string // what the names of its files begin with, after "lib"
	// packages has words of which one is in the name of each package that is the library's own. The default is name.
	packages string
	// statedAfter comes before the version inside the file, whose name has only that of its interface.
	statedAfter string
}

var libraries = []library{
	{name: "nvidia-driver", files: "cuda nvidia-opencl GLX_nvidia"},
	{name: "cudart", files: "cudart", packages: "cudart cuda-runtime cudatoolkit"},
	{name: "cublas", files: "cublas cublasLt nvblas"},
	{name: "cudnn", files: "cudnn"},
	{name: "cudss", files: "cudss"},
	{name: "cufft", files: "cufft"},
	{name: "curand", files: "curand"},
	{name: "cusolver", files: "cusolver"},
	{name: "cusparse", files: "cusparse"},
	{name: "cusparselt", files: "cusparseLt"},
	{name: "cutensor", files: "cutensor"},
	{name: "nccl", files: "nccl"},
	{name: "npp", files: "nppc"},
	{name: "nvjitlink", files: "nvJitLink"},
	{name: "nvjpeg", files: "nvjpeg"},
	{name: "nvrtc", files: "nvrtc"},
	{name: "nvshmem", files: "nvshmem_host"},
	{name: "tensorrt", files: "nvinfer", packages: "tensorrt nvinfer"},

	{name: "hip", files: "amdhip64", packages: "hip-runtime"},
	{name: "rocm-opencl", files: "amdocl64"},
	{name: "miopen", files: "MIOpen"},
	{name: "rccl", files: "rccl"},
	{name: "rocblas", files: "rocblas"},
	{name: "rocfft", files: "rocfft"},
	{name: "rocsparse", files: "rocsparse"},

	{name: "pocl", files: "pocl", statedAfter: " PoCL "},
	{name: "clblast", files: "clblast"},
	{name: "intel-compute-runtime", files: "igdrcl ze_intel_gpu"},
	{name: "mesa", files: "RusticlOpenCL MesaOpenCL vulkan_lvp vulkan_radeon vulkan_intel", statedAfter: "Mesa "},
}

var (
	// A wheel that bundles a library adds a hash to its name.
	libraryFile   = regexp.MustCompile(`^lib([\w-]+?)(?:-[0-9a-f]{8})?\.so(?:\.([\d.]+))?$`)
	condaRecord   = regexp.MustCompile(`^(.+)-([^-]+)-[^-]+\.json$`)
	statedVersion = regexp.MustCompile(`^\d+\.\d[\w.+]*`)
)

func libraryNamed(file string) *library {
	if found := libraryFile.FindStringSubmatch(file); found != nil {
		for i := range libraries {
			if slices.Contains(strings.Fields(libraries[i].files), found[1]) {
				return &libraries[i]
			}
		}
	}
	return nil
}

func (l *library) isPackage(name string) bool {
	return slices.ContainsFunc(strings.Fields(cmp.Or(l.packages, l.name)), func(word string) bool {
		return strings.Contains(name+"-", word+"-")
	})
}

// librarySoftware has no version for a file that is no GPU library, or whose version cannot be told.
func (c *Catalog) librarySoftware(file string) repro.Software {
	l := libraryNamed(path.Base(file))
	if l == nil {
		return repro.Software{}
	}
	found := repro.Software{Name: l.name}
	switch wheel := c.distributionSoftware(file); {
	case l.isPackage(wheel.Name):
		found.Version = wheel.Version
	case wheel.Name == "":
		found.Version = c.condaVersion(l, file)
	}
	if found.Version == "" {
		found.Version = c.ownVersion(l, file)
	}
	return found
}

// condaVersion reads the records of the environment that holds a file, which has one for each package of its lock.
func (c *Catalog) condaVersion(l *library, file string) string {
	for _, prefix := range foldersAbove(file) {
		for _, record := range c.list(prefix + "/conda-meta") {
			if found := condaRecord.FindStringSubmatch(record); found != nil && l.isPackage(found[1]) {
				return found[2]
			}
		}
	}
	return ""
}

func (c *Catalog) ownVersion(l *library, file string) string {
	if l.statedAfter != "" {
		for _, after := range strings.Split(c.read(file, maxFileBytes), l.statedAfter)[1:] {
			if version := statedVersion.FindString(after); version != "" {
				return strings.Clone(version) // so that the file's content is not kept
			}
		}
		return ""
	}
	version := libraryFile.FindStringSubmatch(path.Base(file))[2]
	if l.name == "nvidia-driver" && strings.HasPrefix(version+".", "1.") {
		return "" // as under WSL, where the name has only the version of the interface
	}
	return version
}
