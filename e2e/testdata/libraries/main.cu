// Makes one call of each library, and one that the driver refuses, so that each log has something to say.
#include <cstdio>
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>

int main() {
  float *vector, norm;
  cudaMalloc(&vector, 4 * sizeof(float));
  cudaMemset(vector, 0, 4 * sizeof(float));

  cublasHandle_t blas;
  cublasCreate(&blas);
  cublasSnrm2(blas, 4, vector, 1, &norm);

  cusparseHandle_t sparse;
  cusparseCreate(&sparse);

  cusolverDnHandle_t solver;
  int workspace;
  cusolverDnCreate(&solver);
  cusolverDnSgetrf_bufferSize(solver, 2, 2, vector, 2, &workspace);

  printf("freeing half a buffer: %s\n", cudaGetErrorName(cudaFree(vector + 2)));
}
