// The entry points that the CUDA driver and NVTX look for in an injected library.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>

#include "tracer.h"

EXPORTED int InitializeInjection(void) {
  static atomic_flag started = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&started) && start_recording()) {
    trace_calls();
    trace_activity();
  }
  return 1;
}

// A program may open a range before its first CUDA call.
EXPORTED int InitializeInjectionNvtx2(void *export_table) {
  int (*in_cupti)(void *) = dlsym(RTLD_NEXT, "InitializeInjectionNvtx2");
  return in_cupti && InitializeInjection() && in_cupti(export_table);
}

// A gap in the timeline must not pass for an idle GPU, so CUPTI's refusals become marks.
int succeeded(CUptiResult result, const char *consequence) {
  if (result == CUPTI_SUCCESS)
    return 1;
  const char *error = "CUPTI error";
  cuptiGetResultString(result, &error);
  uint64_t t = now();
  record((struct span){MARK, .name = consequence, .error = error, .start = t, .end = t});
  return 0;
}
