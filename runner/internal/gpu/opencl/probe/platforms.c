// Prints a line for each OpenCL platform, with its version and its first device. It needs no headers.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { PLATFORM_VERSION = 0x901, PLATFORM_NAME = 0x902, DEVICE_NAME = 0x102b, MAX_PLATFORMS = 8, VERSION_WORDS = 4 };
static const unsigned long long ANY_DEVICE = 0xffffffff;

typedef int get_info(void *object, unsigned what, size_t size, void *value, size_t *needed);

// After "OpenCL 3.0 PoCL 3.1" comes a list of build options.
static void keep_words(char *text, int words) {
  for (; (text = strchr(text, ' ')); text++)
    if (--words == 0)
      *text = 0;
}

int main(void) {
  void *loader = dlopen("libOpenCL.so.1", RTLD_NOW) ?: dlopen("libOpenCL.so", RTLD_NOW);
  if (!loader)
    return 0;
  int (*get_platforms)(unsigned, void **, unsigned *) = dlsym(loader, "clGetPlatformIDs");
  int (*get_devices)(void *, unsigned long long, unsigned, void **, unsigned *) = dlsym(loader, "clGetDeviceIDs");
  get_info *platform_info = dlsym(loader, "clGetPlatformInfo"), *device_info = dlsym(loader, "clGetDeviceInfo");

  void *platforms[MAX_PLATFORMS], *device;
  unsigned count = 0;
  get_platforms(MAX_PLATFORMS, platforms, &count);
  for (unsigned i = 0; i < count && i < MAX_PLATFORMS; i++) {
    char name[256] = "", version[512] = "", device_name[256] = "no device";
    platform_info(platforms[i], PLATFORM_NAME, sizeof name - 1, name, NULL);
    platform_info(platforms[i], PLATFORM_VERSION, sizeof version - 1, version, NULL);
    keep_words(version, VERSION_WORDS);
    if (get_devices(platforms[i], ANY_DEVICE, 1, &device, NULL) == 0)
      device_info(device, DEVICE_NAME, sizeof device_name - 1, device_name, NULL);
    printf("platform %s (%s) on %s\n", name, version, device_name);
  }
}
