// Watches stream captures, to find the call that invalidates one.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tracer.h"

enum { MAX_CAPTURES = 16 };

static struct capture {
  CUstream stream; // NULL in a free slot
  pthread_t thread;
} captures[MAX_CAPTURES];
static atomic_int watched;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUresult (*is_capturing)(CUstream, CUstreamCaptureStatus *);

// The legacy stream cannot be captured, so stream 0 can only mean the thread's own.
static CUstream explicit(CUstream stream) { return stream ?: CU_STREAM_PER_THREAD; }

static int began_here(struct capture *c) { return pthread_equal(c->thread, pthread_self()); }

static int visible_here(struct capture *c) {
  return c->stream && (c->stream != CU_STREAM_PER_THREAD || began_here(c));
}

static void forget(struct capture *c) {
  c->stream = NULL;
  watched--;
}

void capture_began(CUstream stream) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void *query = driver ? dlsym(driver, "cuStreamIsCapturing") : NULL;
  if (!query)
    return;
  pthread_mutex_lock(&lock);
  is_capturing = query;
  for (struct capture *c = captures; c < captures + MAX_CAPTURES; c++)
    if (!c->stream) {
      *c = (struct capture){explicit(stream), pthread_self()};
      watched++;
      break;
    }
  pthread_mutex_unlock(&lock);
}

void capture_ends(CUstream stream) {
  if (!watched)
    return;
  pthread_mutex_lock(&lock);
  for (struct capture *c = captures; c < captures + MAX_CAPTURES; c++)
    if (visible_here(c) && c->stream == explicit(stream))
      forget(c);
  pthread_mutex_unlock(&lock);
}

void forget_captures(void) {
  if (!watched)
    return;
  pthread_mutex_lock(&lock);
  for (struct capture *c = captures; c < captures + MAX_CAPTURES; c++)
    if (c->stream)
      forget(c);
  pthread_mutex_unlock(&lock);
}

// Only a call that fails can have invalidated a capture, and each capture is reported once.
int capture_became_invalid(void) {
  if (!watched)
    return 0;
  int invalid = 0;
  pthread_mutex_lock(&lock);
  for (struct capture *c = captures; c < captures + MAX_CAPTURES; c++) {
    CUstreamCaptureStatus status;
    if (visible_here(c) && is_capturing(c->stream, &status) == CUDA_SUCCESS &&
        status == CU_STREAM_CAPTURE_STATUS_INVALIDATED) {
      forget(c);
      invalid = 1;
    }
  }
  pthread_mutex_unlock(&lock);
  return invalid;
}
