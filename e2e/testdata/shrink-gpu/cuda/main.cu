// Filters for square greyscale images. Each runs on the GPU, and is checked against the CPU.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned char pixel;

const int BLOCK = 256;
const int TILE = 16;
const int LEVELS = 256;

static void must(cudaError_t status) {
  if (status != cudaSuccess) {
    fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
    exit(2);
  }
}

static int blocks_for(int count, int block) { return (count + block - 1) / block; }

static dim3 tiles_for(int side) { return dim3(blocks_for(side, TILE), blocks_for(side, TILE)); }

static pixel *new_image(int side) {
  pixel *image;
  must(cudaMallocManaged(&image, side * side));
  memset(image, 0, side * side);
  return image;
}

// The scene is a gradient with a bright disc and some noise.
static void paint_scene(pixel *image, int side) {
  unsigned state = 12345;
  for (int y = 0; y < side; y++) {
    for (int x = 0; x < side; x++) {
      int dx = x - side / 2, dy = y - side / 2;
      int value = 40 + 80 * x / side;
      if (dx * dx + dy * dy < side * side / 16) {
        value += 90;
      }
      state = state * 1664525u + 1013904223u;
      image[y * side + x] = value + (state >> 28);
    }
  }
}

static void report(const char *filter, int wrong) {
  if (wrong > 0) {
    printf("%s: %d pixels are wrong\n", filter, wrong);
  } else {
    printf("%s: ok\n", filter);
  }
}

__host__ __device__ static int clamp(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

// Pixels outside the image repeat its edge.
__host__ __device__ static int at(const pixel *image, int side, int x, int y) {
  return image[clamp(y, 0, side - 1) * side + clamp(x, 0, side - 1)];
}

__host__ __device__ static pixel blurred(const pixel *image, int side, int x, int y) {
  const int weights[5] = {1, 4, 6, 4, 1};
  int sum = 0;
  for (int j = 0; j < 5; j++) {
    for (int i = 0; i < 5; i++) {
      sum += weights[j] * weights[i] * at(image, side, x + i - 2, y + j - 2);
    }
  }
  return (sum + 128) / 256;
}

__global__ void blur(const pixel *in, pixel *out, int side) {
  int x = blockIdx.x * TILE + threadIdx.x;
  int y = blockIdx.y * TILE + threadIdx.y;
  if (x < side && y < side) {
    out[y * side + x] = blurred(in, side, x, y);
  }
}

static void check_blur(const pixel *scene, int side) {
  pixel *out = new_image(side);
  blur<<<tiles_for(side), dim3(TILE, TILE)>>>(scene, out, side);
  must(cudaDeviceSynchronize());
  int wrong = 0;
  for (int i = 0; i < side * side; i++) {
    wrong += out[i] != blurred(scene, side, i % side, i / side);
  }
  report("blur", wrong);
  must(cudaFree(out));
}

__host__ __device__ static pixel edge_strength(const pixel *image, int side, int x, int y) {
  int across = 0, down = 0;
  for (int i = -1; i <= 1; i++) {
    int weight = i == 0 ? 2 : 1;
    across += weight * (at(image, side, x + 1, y + i) - at(image, side, x - 1, y + i));
    down += weight * (at(image, side, x + i, y + 1) - at(image, side, x + i, y - 1));
  }
  return clamp(abs(across) + abs(down), 0, LEVELS - 1);
}

__global__ void sobel(const pixel *in, pixel *out, int side) {
  int x = blockIdx.x * TILE + threadIdx.x;
  int y = blockIdx.y * TILE + threadIdx.y;
  if (x < side && y < side) {
    out[y * side + x] = edge_strength(in, side, x, y);
  }
}

static void check_sobel(const pixel *scene, int side) {
  pixel *out = new_image(side);
  sobel<<<tiles_for(side), dim3(TILE, TILE)>>>(scene, out, side);
  must(cudaDeviceSynchronize());
  int wrong = 0;
  for (int i = 0; i < side * side; i++) {
    wrong += out[i] != edge_strength(scene, side, i % side, i / side);
  }
  report("sobel", wrong);
  must(cudaFree(out));
}

__host__ __device__ static pixel median_around(const pixel *image, int side, int x, int y) {
  int window[9];
  for (int i = 0; i < 9; i++) {
    int value = at(image, side, x + i % 3 - 1, y + i / 3 - 1);
    int place = i;
    while (place > 0 && window[place - 1] > value) {
      window[place] = window[place - 1];
      place--;
    }
    window[place] = value;
  }
  return window[4];
}

__global__ void median(const pixel *in, pixel *out, int side) {
  int x = blockIdx.x * TILE + threadIdx.x;
  int y = blockIdx.y * TILE + threadIdx.y;
  if (x < side && y < side) {
    out[y * side + x] = median_around(in, side, x, y);
  }
}

static void check_median(const pixel *scene, int side) {
  pixel *out = new_image(side);
  median<<<tiles_for(side), dim3(TILE, TILE)>>>(scene, out, side);
  must(cudaDeviceSynchronize());
  int wrong = 0;
  for (int i = 0; i < side * side; i++) {
    wrong += out[i] != median_around(scene, side, i % side, i / side);
  }
  report("median", wrong);
  must(cudaFree(out));
}

__global__ void invert(pixel *image, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    image[i] = 255 - image[i];
  }
}

static void check_invert(const pixel *scene, int side) {
  int count = side * side;
  pixel *image = new_image(side);
  memcpy(image, scene, count);
  invert<<<count / BLOCK, BLOCK>>>(image, count);
  must(cudaDeviceSynchronize());
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    wrong += image[i] != 255 - scene[i];
  }
  report("invert", wrong);
  must(cudaFree(image));
}

// The tile has one spare column, so that reading down it meets no bank conflicts.
__global__ void transpose(const pixel *in, pixel *out, int side) {
  __shared__ int tile[TILE][TILE + 1];
  int x = blockIdx.x * TILE + threadIdx.x;
  int y = blockIdx.y * TILE + threadIdx.y;
  if (x < side && y < side) {
    tile[threadIdx.y][threadIdx.x] = in[y * side + x];
  }
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x;
  y = blockIdx.x * TILE + threadIdx.y;
  if (x < side && y < side) {
    out[y * side + x] = tile[threadIdx.x][threadIdx.y];
  }
}

static void check_transpose(const pixel *scene, int side) {
  pixel *out = new_image(side);
  transpose<<<tiles_for(side), dim3(TILE, TILE)>>>(scene, out, side);
  must(cudaDeviceSynchronize());
  int wrong = 0;
  for (int y = 0; y < side; y++) {
    for (int x = 0; x < side; x++) {
      wrong += out[y * side + x] != scene[x * side + y];
    }
  }
  report("transpose", wrong);
  must(cudaFree(out));
}

// Each block counts in shared memory first, and needs one thread for each level.
__global__ void histogram(const pixel *image, int count, int *bins) {
  __shared__ int own[LEVELS];
  own[threadIdx.x] = 0;
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    atomicAdd(&own[image[i]], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void running_total(int *bins) {
  __shared__ int totals[LEVELS];
  int level = threadIdx.x;
  totals[level] = bins[level];
  __syncthreads();
  for (int reach = 1; reach < LEVELS; reach *= 2) {
    int earlier = level >= reach ? totals[level - reach] : 0;
    __syncthreads();
    totals[level] += earlier;
    __syncthreads();
  }
  bins[level] = totals[level];
}

__global__ void equalise(const pixel *in, pixel *out, int count, const int *totals) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    out[i] = totals[in[i]] * 255 / count;
  }
}

static void check_equalise(const pixel *scene, int side) {
  int count = side * side;
  pixel *out = new_image(side);
  int *bins;
  must(cudaMallocManaged(&bins, LEVELS * sizeof(int)));
  memset(bins, 0, LEVELS * sizeof(int));
  histogram<<<blocks_for(count, LEVELS), LEVELS>>>(scene, count, bins);
  running_total<<<1, LEVELS>>>(bins);
  equalise<<<blocks_for(count, BLOCK), BLOCK>>>(scene, out, count, bins);
  must(cudaDeviceSynchronize());

  int totals[LEVELS] = {0};
  for (int i = 0; i < count; i++) {
    totals[scene[i]]++;
  }
  for (int level = 1; level < LEVELS; level++) {
    totals[level] += totals[level - 1];
  }
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    wrong += out[i] != totals[scene[i]] * 255 / count;
  }
  report("equalise", wrong);
  must(cudaFree(bins));
  must(cudaFree(out));
}

__host__ __device__ static pixel mean_of_four(const pixel *image, int side, int x, int y) {
  int upper = at(image, side, 2 * x, 2 * y) + at(image, side, 2 * x + 1, 2 * y);
  int lower = at(image, side, 2 * x, 2 * y + 1) + at(image, side, 2 * x + 1, 2 * y + 1);
  return (upper + lower + 2) / 4;
}

__global__ void halve(const pixel *in, pixel *out, int side) {
  int x = blockIdx.x * TILE + threadIdx.x;
  int y = blockIdx.y * TILE + threadIdx.y;
  if (x < side / 2 && y < side / 2) {
    out[y * (side / 2) + x] = mean_of_four(in, side, x, y);
  }
}

static void check_halve(const pixel *scene, int side) {
  int smaller = side / 2;
  pixel *out = new_image(smaller);
  halve<<<tiles_for(smaller), dim3(TILE, TILE)>>>(scene, out, side);
  must(cudaDeviceSynchronize());
  int wrong = 0;
  for (int i = 0; i < smaller * smaller; i++) {
    wrong += out[i] != mean_of_four(scene, side, i % smaller, i / smaller);
  }
  report("halve", wrong);
  must(cudaFree(out));
}

static void describe_device() {
  cudaDeviceProp device;
  must(cudaGetDeviceProperties(&device, 0));
  printf("%s, with %d multiprocessors\n", device.name, device.multiProcessorCount);
}

int main(int argc, char **argv) {
  if (argc != 2 || atoi(argv[1]) < TILE) {
    fprintf(stderr, "usage: %s SIDE, with a side of at least %d\n", argv[0], TILE);
    return 2;
  }
  int side = atoi(argv[1]);
  describe_device();
  pixel *scene = new_image(side);
  paint_scene(scene, side);
  check_blur(scene, side);
  check_sobel(scene, side);
  check_median(scene, side);
  check_invert(scene, side);
  check_transpose(scene, side);
  check_equalise(scene, side);
  check_halve(scene, side);
  must(cudaGetLastError());
  must(cudaFree(scene));
  return 0;
}
