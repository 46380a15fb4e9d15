package propose

import (
	_ "embed"

	"gpurepro/repro"
)

//go:embed standard_modules.txt
var standardModules string

// A distribution is what to install for an import. A proposal installs none but these, because anyone can
// publish a package under a name that we would guess.
type distribution struct {
	pip   string     // empty for one that has no wheel that works by itself
	conda string     // its name on conda-forge, where that differs
	need  repro.Need // for one that is of use only on a GPU
}

var distributions = map[string]distribution{
	"cupy":       {conda: "cupy", need: repro.NeedNVIDIA},
	"jax":        {pip: "jax[cuda12]", need: repro.NeedNVIDIA},
	"pycuda":     {conda: "pycuda", need: repro.NeedCUDA}, // It calls nvcc.
	"pynvml":     {pip: "nvidia-ml-py", need: repro.NeedNVIDIA},
	"pyopencl":   {pip: "pyopencl", need: repro.NeedOpenCL},
	"tensorflow": {pip: "tensorflow[and-cuda]", need: repro.NeedNVIDIA},
	"triton":     {pip: "triton", need: repro.NeedNVIDIA},
	"vllm":       {pip: "vllm", need: repro.NeedNVIDIA},

	"torch": {pip: "torch", conda: "pytorch"}, "torchaudio": {pip: "torchaudio"}, "torchvision": {pip: "torchvision"},

	"accelerate": {pip: "accelerate"}, "cv2": {pip: "opencv-python-headless", conda: "opencv"},
	"diffusers": {pip: "diffusers"}, "einops": {pip: "einops"}, "flax": {pip: "flax"}, "h5py": {pip: "h5py"},
	"keras": {pip: "keras"}, "matplotlib": {pip: "matplotlib"}, "numba": {pip: "numba"}, "numpy": {pip: "numpy"},
	"onnx": {pip: "onnx"}, "onnxruntime": {pip: "onnxruntime"}, "optax": {pip: "optax"},
	"packaging": {pip: "packaging"}, "pandas": {pip: "pandas"}, "PIL": {pip: "pillow"}, "psutil": {pip: "psutil"},
	"pytest": {pip: "pytest"}, "safetensors": {pip: "safetensors"}, "scipy": {pip: "scipy"},
	"sklearn": {pip: "scikit-learn"}, "sympy": {pip: "sympy"}, "tqdm": {pip: "tqdm"},
	"transformers": {pip: "transformers"}, "warp": {pip: "warp-lang"}, "yaml": {pip: "pyyaml"},
}

// gpuDistributions take the place of those above for a script that uses the GPU.
var gpuDistributions = map[string]distribution{
	"numba":       {pip: "numba-cuda[cu12]"},
	"onnxruntime": {pip: "onnxruntime-gpu[cuda,cudnn]"},
}
