// Records runtime and driver API calls as they begin, so that one that never returns is still seen.
#define _GNU_SOURCE
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tracer.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum trait {
  KNOWN = 1 << 0,
  IGNORED = 1 << 1,     // returns no status, or fails routinely inside libraries
  BOOKKEEPING = 1 << 2, // frequent and instant, so shown only when it fails
  LAUNCHES = 1 << 3,
  WAITS = 1 << 4,
  BEGINS_CAPTURE = 1 << 5, // this and the next take the stream as their first argument
  ENDS_CAPTURE = 1 << 6,
  ENDS_CONTEXT = 1 << 7,
};

static const struct {
  const char *pattern;
  enum trait trait;
} rules[] = {
    {"@(cu*GetError@(Name|String)|cudaCreateChannelDesc|cuGetProcAddress|cuGetExportTable|__cuda)*", IGNORED},
    {"cu*@(GetLastError|PeekAtLastError|DeviceGet|GetDevice|CtxGet|Current|IsCapturing|GetCaptureInfo)*", BOOKKEEPING},
    {"cu*@(Version|GetDriverEntryPoint|GetLoadingMode|KernelGet|GetKernel|GetName|TotalMem)*", BOOKKEEPING},
    {"cu?(da)Launch?(Cooperative)Kernel?(Ex|ExC)?(_*)", LAUNCHES},
    {"@(cu*Synchronize|cudaMemcpy|cuMemcpyDtoH)?(_*)", WAITS},
    {"cu?(da)StreamBeginCapture*", BEGINS_CAPTURE},
    {"cu?(da)Stream@(EndCapture|Destroy)*", ENDS_CAPTURE},
    {"@(cudaDeviceReset|cuCtxDestroy|cuDevicePrimaryCtxReset)*", ENDS_CONTEXT},
};

static const char *const runtime_errors[] = {
#include "runtime_errors.inc"
};
static const char *const driver_errors[] = {
#include "driver_errors.inc"
};

static int traits_of(int runtime, CUpti_CallbackId id, const char *name) {
  static atomic_uchar cache[2][2048];
  int cached = id < COUNT(cache[0]), traits = cached ? cache[runtime][id] : 0;
  if (traits)
    return traits;
  traits = KNOWN;
  for (size_t i = 0; i < COUNT(rules); i++)
    if (fnmatch(rules[i].pattern, name, FNM_EXTMATCH) == 0)
      traits |= rules[i].trait;
  if (cached)
    cache[runtime][id] = traits;
  return traits;
}

static const char *error_name(int runtime, unsigned status) {
  const char *const *names = runtime ? runtime_errors : driver_errors;
  if (status < (runtime ? COUNT(runtime_errors) : COUNT(driver_errors)) && names[status])
    return names[status];
  static _Thread_local char number[24];
  snprintf(number, sizeof number, "error %u", status);
  return number;
}

// The latest launches. CUPTI reports a lazy load later, and does not say which kernel it was for.
static struct record *_Atomic launches[4096];
static atomic_uint launch_count;

const char *kernel_launched_at(uint32_t thread, uint64_t time) {
  for (size_t i = 0; i < COUNT(launches); i++) {
    struct record *r = launches[i];
    if (r && r->lane_id == thread && r->start <= time && (!r->end || time <= r->end))
      return detail_of(r);
  }
  return NULL;
}

// The outermost call on this thread. Calls inside it are the runtime's, or the tracer's own.
static _Thread_local struct span call;
static _Thread_local struct record *begun;
static _Thread_local int depth;

static void enter(const CUpti_CallbackData *data, int traits) {
  if (traits & ENDS_CAPTURE)
    capture_ends(*(const CUstream *)data->functionParams);
  if (traits & ENDS_CONTEXT)
    forget_captures();
  call = (struct span){CALL, .name = data->functionName, .start = now()};
  if (traits & LAUNCHES)
    call.detail = data->symbolName;
  if (!(traits & BOOKKEEPING))
    begun = record(call);
  if (traits & LAUNCHES)
    launches[launch_count++ % COUNT(launches)] = begun;
}

// These are answers, not failures: polls get the first, and libraries that tidy up at exit the
// second. The runtime's codes for both are the driver's.
static int is_routine(unsigned status) { return status == CUDA_ERROR_NOT_READY || status == CUDA_ERROR_DEINITIALIZED; }

static void leave(const CUpti_CallbackData *data, int traits, int runtime) {
  call.end = now();
  unsigned status = *(const unsigned *)data->functionReturnValue;
  if (is_routine(status) && !call.detail) {
    call.detail = error_name(runtime, status);
  } else if (status) {
    call.error = error_name(runtime, status);
    call.flags = capture_became_invalid() ? INVALIDATED_CAPTURE : 0;
  } else if (traits & BEGINS_CAPTURE) {
    capture_began(*(const CUstream *)data->functionParams);
  }
  if (!(traits & BOOKKEEPING))
    finish(begun, call);
  else if (call.error)
    record(call);

  // A crash often comes right after a wait, before the next periodic save. Saving takes time, so
  // a program that waits again and again is left to the periodic one.
  static atomic_int saves_left = 100;
  if (traits & WAITS && saves_left > 0) {
    saves_left--;
    save_activity();
  }
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *info) {
  const CUpti_CallbackData *data = info;
  int runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API, traits = traits_of(runtime, id, data->functionName);
  if (traits & IGNORED)
    return;
  if (data->callbackSite == CUPTI_API_ENTER) {
    if (depth++ == 0)
      enter(data, traits);
  } else if (depth > 0) { // tracing may start in the middle of a call
    if (depth == 1)
      leave(data, traits, runtime);
    depth--;
  }
}

void trace_calls(void) {
  CUpti_SubscriberHandle subscriber;
  if (!succeeded(cuptiSubscribe(&subscriber, on_call, NULL), "API calls are not traced"))
    return;
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
}
