// gorgonia.org/cu calls six functions that were replaced in CUDA 13. First on the include path, this header
// declares their old forms. Every driver has those, so a helper built with CUDA 13 also loads on an older driver.
#pragma once
#include_next <cuda.h>

#if CUDA_VERSION >= 13000

#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#undef cuEventElapsedTime
#define cuCtxCreate oldCtxCreate
#define cuMemAdvise oldMemAdvise
#define cuMemPrefetchAsync oldMemPrefetchAsync
#define cuGraphAddDependencies oldGraphAddDependencies
#define cuGraphGetEdges oldGraphGetEdges
#define cuEventElapsedTime oldEventElapsedTime

CUresult oldCtxCreate(CUcontext *, unsigned, CUdevice) __asm__("cuCtxCreate_v2");
CUresult oldMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUdevice) __asm__("cuMemAdvise");
CUresult oldMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream) __asm__("cuMemPrefetchAsync");
CUresult oldGraphAddDependencies(CUgraph, const CUgraphNode *, const CUgraphNode *, size_t)
    __asm__("cuGraphAddDependencies");
CUresult oldGraphGetEdges(CUgraph, CUgraphNode *, CUgraphNode *, size_t *) __asm__("cuGraphGetEdges");
CUresult oldEventElapsedTime(float *, CUevent, CUevent) __asm__("cuEventElapsedTime");

#endif
