import torch
import triton
import triton.language as tl


@triton.jit
def scatter(values, far):
    tl.store(values + far + tl.arange(0, 32), 1.0)  # here


scatter[(1,)](torch.zeros(32, device="cuda"), 1 << 34)
torch.cuda.synchronize()
