// Records what CUPTI reports after the fact: device work, the driver's own work and NVTX ranges.
// CUPTI extends its structures only at the end, so those of CUDA 12.0 read later versions' records.
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer.h"

enum { BUFFER_SIZE = 256 << 10, SAVE_PERIOD_US = 50 * 1000, MAX_OPEN_RANGES = 1024 };

static void on_device(enum kind kind, const char *name, const char *detail, uint32_t stream, uint32_t graph,
                      uint64_t start, uint64_t end) {
  if (!start) { // still queued or running when the process ended
    count_dropped(1);
    return;
  }
  char full[160];
  snprintf(full, sizeof full, graph ? "%s, graph %u" : "%s", detail, graph);
  record((struct span){kind, STREAM, stream, .name = name, .detail = full, .start = start, .end = end});
}

static void on_kernel(const CUpti_ActivityKernel9 *k) {
  char detail[128];
  snprintf(detail, sizeof detail, "grid %d×%d×%d, block %d×%d×%d", k->gridX, k->gridY, k->gridZ, k->blockX,
           k->blockY, k->blockZ);
  on_device(KERNEL, k->name ?: "kernel", detail, k->streamId, k->graphId, k->start, k->end);
}

static void on_copy(const CUpti_ActivityMemcpy5 *c) {
  const char *name = "copy";
  switch (c->copyKind) {
  case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD: name = "copy to device"; break;
  case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH: name = "copy to host"; break;
  case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD: name = "copy on device"; break;
  }
  char detail[32];
  snprintf(detail, sizeof detail, "%" PRIu64 " bytes", c->bytes);
  on_device(COPY, name, detail, c->streamId, c->graphId, c->start, c->end);
}

static void on_peer_copy(const CUpti_ActivityMemcpyPtoP4 *c) {
  char detail[32];
  snprintf(detail, sizeof detail, "%" PRIu64 " bytes", c->bytes);
  on_device(COPY, "copy between devices", detail, c->streamId, c->graphId, c->start, c->end);
}

static void on_memset(const CUpti_ActivityMemset4 *m) {
  char detail[64];
  snprintf(detail, sizeof detail, "%" PRIu64 " bytes, value 0x%X", m->bytes, m->value);
  on_device(MEMSET, "memset", detail, m->streamId, m->graphId, m->start, m->end);
}

static void on_overhead(const CUpti_ActivityOverhead *o) {
  const char *name;
  switch ((unsigned)o->overheadKind) { // by number, because early CUDA 12 headers lack the names
  case 1: name = "JIT compilation"; break;
  case 4 << 16: name = "module loading"; break;
  case 5 << 16: name = "lazy kernel loading"; break;
  case 6 << 16: name = "waiting for room in the command buffer"; break;
  default: return;
  }
  uint32_t thread = o->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD ? o->objectId.pt.threadId : getpid();
  const char *kernel = kernel_launched_at(thread, o->start);
  record((struct span){DRIVER, THREAD, thread, .name = name, .detail = kernel, .start = o->start, .end = o->end});
}

static void on_marker(const CUpti_ActivityMarker2 *m) {
  static struct {
    uint32_t id;
    struct record *record;
  } open[MAX_OPEN_RANGES];
  static int count;

  struct span span = {RANGE, THREAD, m->objectId.pt.threadId, .detail = m->domain, .start = m->timestamp};
  span.name = m->name && *m->name ? m->name : "unnamed";
  if (m->flags & CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS) {
    span.kind = MARK;
    span.end = span.start;
    record(span);
  } else if (m->flags & CUPTI_ACTIVITY_FLAG_MARKER_END) {
    for (int i = count - 1; i >= 0; i--)
      if (open[i].id == m->id) {
        open[i].record->end = m->timestamp;
        open[i] = open[--count];
        break;
      }
  } else if (count == MAX_OPEN_RANGES) {
    count_dropped(1);
  } else if ((open[count].record = record(span))) {
    open[count++].id = m->id;
  }
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
  *buffer = malloc(BUFFER_SIZE);
  *size = *buffer ? BUFFER_SIZE : 0;
  *max_records = 0;
}

static void CUPTIAPI read_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
  static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER; // CUPTI's worker thread delivers too
  pthread_mutex_lock(&reading);
  CUpti_Activity *a = NULL;
  while (cuptiActivityGetNextRecord(buffer, filled, &a) == CUPTI_SUCCESS) {
    switch (a->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: on_kernel((void *)a); break;
    case CUPTI_ACTIVITY_KIND_MEMCPY: on_copy((void *)a); break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2: on_peer_copy((void *)a); break;
    case CUPTI_ACTIVITY_KIND_MEMSET: on_memset((void *)a); break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD: on_overhead((void *)a); break;
    case CUPTI_ACTIVITY_KIND_MARKER: on_marker((void *)a); break;
    default: break;
    }
  }
  pthread_mutex_unlock(&reading);
  size_t dropped;
  if (cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
    count_dropped(dropped);
  free(buffer);
}

// CUPTI's threads do not exist in a forked child, where a flush would wait for them for ever.
static pid_t owner;
static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
static int exiting; // guarded by saving

void save_activity(void) {
  if (getpid() != owner)
    return;
  pthread_mutex_lock(&saving);
  if (!exiting)
    cuptiActivityFlushAll(0);
  pthread_mutex_unlock(&saving);
}

static void save_at_exit(void) {
  if (getpid() != owner)
    return;
  pthread_mutex_lock(&saving);
  exiting = 1;
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  pthread_mutex_unlock(&saving);
}

static void *save_periodically(void *unused) {
  for (;;) {
    usleep(SAVE_PERIOD_US);
    save_activity();
  }
  return NULL;
}

// A fork in the middle of a flush would leave CUPTI's locks held in the child.
static void pause_saving(void) { pthread_mutex_lock(&saving); }
static void resume_saving(void) { pthread_mutex_unlock(&saving); }

void trace_activity(void) {
  const char *consequence = "device work is not traced";
  cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  if (!succeeded(cuptiActivityRegisterTimestampCallback(now), consequence) ||
      !succeeded(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer), consequence) ||
      !succeeded(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), consequence))
    return;
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_OVERHEAD);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MARKER);

  owner = getpid();
  atexit(save_at_exit);
  pthread_atfork(pause_saving, resume_saving, resume_saving);

  // The program's signals must not land on this thread.
  sigset_t all, before;
  pthread_t saver;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_create(&saver, NULL, save_periodically, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}
