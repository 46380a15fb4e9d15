// What the self-tests of all APIs share. Each runs a kernel in which thread i stores i * i.
#pragma once
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 64 };

// Something is wrong, and the test will be tried again.
#define FAIL(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), exit(1))
// There is nothing to test, and will not be until the machine changes.
#define ABSENT(...) (printf("absent\t" __VA_ARGS__), putchar('\n'), exit(0))

// Judges the kernel's results, and prints the line that gpu.ReadOutcome reads. The last two names may be empty.
static inline void conclude(const unsigned *results, int is_gpu, const char *vendor, const char *name,
                            const char *driver, const char *pci_address) {
  for (unsigned i = 0; i < THREADS; i++)
    if (results[i] != i * i)
      FAIL("%s computed %u instead of %u", name, results[i], i * i);
  printf("passed\t%s\t%s\t%s\t%s\t%s\n", is_gpu ? "gpu" : "cpu", vendor, name, driver, pci_address);
}
