// Times commands on the device. That takes profiling, which is turned on for every queue and hidden
// from a program that did not ask for it.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer.h"

enum {
  CL_PROFILING_INFO_NOT_AVAILABLE = -7,
  CL_COMPLETE = 0,
  CL_QUEUE_PROFILING_ENABLE = 1 << 1,
  CL_QUEUE_PROPERTIES = 0x1093,
  CL_KERNEL_FUNCTION_NAME = 0x1190,
  CL_EVENT_COMMAND_QUEUE = 0x11D0,
  CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
  CL_PROFILING_COMMAND_QUEUED = 0x1280,
  CL_PROFILING_COMMAND_START = 0x1282,
  CL_PROFILING_COMMAND_END = 0x1283,
};
enum { MAX_QUEUES = 1024, MAX_PROPERTIES = 32, MAX_PENDING = 1 << 16, COLLECT_EVERY = 1024 };

static struct queue {
  word handle;
  int hides_profiling;
  int64_t offset; // from the device's clock to the host's
} queues[MAX_QUEUES];
static atomic_int queue_count;

// Newest first, because a released queue's handle may be used again.
static struct queue *queue_of(word handle) {
  for (int i = queue_count < MAX_QUEUES ? queue_count : MAX_QUEUES; handle && i-- > 0;)
    if (queues[i].handle == handle)
      return &queues[i];
  return NULL;
}

static word remember(word handle, word asked_for) {
  int i = handle ? queue_count++ : MAX_QUEUES;
  if (i < MAX_QUEUES)
    queues[i] = (struct queue){handle, !(asked_for & CL_QUEUE_PROFILING_ENABLE), INT64_MIN};
  return handle;
}

word create_queue(struct function *f, word *a) {
  word asked_for = a[2];
  a[2] |= CL_QUEUE_PROFILING_ENABLE;
  return remember(forward(f, a), asked_for);
}

word create_queue_with_properties(struct function *f, word *a) {
  word properties[MAX_PROPERTIES + 3] = {CL_QUEUE_PROPERTIES}, *given = (word *)a[2];
  for (int n = 2; given && given[0]; given += 2) {
    if (n == MAX_PROPERTIES)
      return forward(f, a);
    if (given[0] == CL_QUEUE_PROPERTIES) {
      properties[1] = given[1];
    } else {
      properties[n++] = given[0];
      properties[n++] = given[1];
    }
  }
  word asked_for = properties[1];
  properties[1] |= CL_QUEUE_PROFILING_ENABLE;
  a[2] = (word)properties;
  return remember(forward(f, a), asked_for);
}

static int hides_profiling(word handle) {
  struct queue *queue = queue_of(handle);
  return queue && queue->hides_profiling;
}

word get_queue_info(struct function *f, word *a) {
  int32_t status = forward(f, a);
  if (!status && (uint32_t)a[1] == CL_QUEUE_PROPERTIES && a[3] && hides_profiling(a[0]))
    *(word *)a[3] &= ~(word)CL_QUEUE_PROFILING_ENABLE;
  return status;
}

word get_profiling_info(struct function *f, word *a) {
  word queue = 0;
  CL(clGetEventInfo, a[0], CL_EVENT_COMMAND_QUEUE, sizeof queue, (word)&queue);
  return hides_profiling(queue) ? CL_PROFILING_INFO_NOT_AVAILABLE : forward(f, a);
}

// A command counts as dropped until its times are known, which covers a crash or a hang.
struct command {
  struct command *next;
  word event;
  struct queue *queue;
  enum kind kind;
  uint64_t call_start, call_end;
  char name[256], detail[80];
};

// The lock is never held across a call to the platform, whose callbacks may call back here.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct command *pending, **pending_end = &pending;
static atomic_int pending_count;

static void describe(struct command *c, struct function *f, word *a) {
  if (f->work != KERNEL) {
    snprintf(c->name, sizeof c->name, "%s", f->name + strlen("clEnqueue"));
    return;
  }
  if (CL(clGetKernelInfo, a[1], CL_KERNEL_FUNCTION_NAME, sizeof c->name, (word)c->name))
    strcpy(c->name, "kernel");
  const size_t *global = (const size_t *)a[4];
  if (strcmp(f->name, "clEnqueueNDRangeKernel") == 0 && global)
    for (uint32_t i = 0, n = 0; i < (uint32_t)a[2] && i < 3; i++)
      n += sprintf(c->detail + n, i ? "×%zu" : "global size %zu", global[i]);
}

word enqueue(struct function *f, word *a) {
  word own_event, *event = (word *)a[f->arguments - 1] ?: &own_event;
  struct queue *queue = queue_of(a[0]);
  struct command *c = queue && pending_count < MAX_PENDING ? calloc(1, sizeof *c) : NULL;
  if (c)
    a[f->arguments - 1] = (word)event;
  uint64_t start = now();
  int32_t status = forward(f, a);
  count_dropped(!status);
  if (status || !c) {
    free(c);
    return status;
  }
  *c = (struct command){NULL, *event, queue, f->work, start, now()};
  if (event != &own_event)
    CL(clRetainEvent, *event);
  describe(c, f, a);

  pthread_mutex_lock(&lock);
  *pending_end = c;
  pending_end = &c->next;
  pthread_mutex_unlock(&lock);
  if (++pending_count % COLLECT_EVERY == 0)
    collect_commands();
  return status;
}

static int device_time(word event, word which, int64_t *time) {
  return CL(clGetEventProfilingInfo, event, which, sizeof *time, (word)time) == 0;
}

static void record_command(struct command *c, int32_t status) {
  struct span span = {c->kind, QUEUE, c->queue - queues + 1, .name = c->name, .detail = c->detail};
  int64_t queued, start, end, offset = c->queue->offset;
  if (status < 0) {
    span.error = error_name(status);
    span.start = span.end = c->call_end;
  } else if (device_time(c->event, CL_PROFILING_COMMAND_QUEUED, &queued) &&
             device_time(c->event, CL_PROFILING_COMMAND_START, &start) &&
             device_time(c->event, CL_PROFILING_COMMAND_END, &end)) {
    // The command was queued during its call. Moving the offset no more than that demands keeps
    // one queue's commands in order.
    int64_t least = c->call_start - queued, most = c->call_end - queued;
    c->queue->offset = offset = offset < least ? least : offset > most ? most : offset;
    span.start = start + offset;
    span.end = end + offset;
  } else {
    return;
  }
  count_dropped(-1);
  record(span);
}

// Asking after a wait, rather than through event callbacks, leaves the platform's threads as they were.
void collect_commands(void) {
  pthread_mutex_lock(&lock);
  struct command *taken = pending, **link = &taken;
  pending = NULL;
  pending_end = &pending;
  pthread_mutex_unlock(&lock);

  for (struct command *c; (c = *link);) {
    int32_t status = CL_COMPLETE;
    CL(clGetEventInfo, c->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, (word)&status);
    if (status > CL_COMPLETE) {
      link = &c->next;
      continue;
    }
    record_command(c, status);
    CL(clReleaseEvent, c->event);
    *link = c->next;
    pending_count--;
    free(c);
  }

  if (!taken)
    return;
  pthread_mutex_lock(&lock);
  if (!(*link = pending))
    pending_end = link;
  pending = taken;
  pthread_mutex_unlock(&lock);
}
