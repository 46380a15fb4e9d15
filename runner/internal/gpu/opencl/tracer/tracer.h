// Every OpenCL argument and result is an integer or a pointer. On a 64-bit system each travels as
// one word, so one wrapper serves every function and no OpenCL header is needed.
#pragma once
#include "record.h"

typedef uintptr_t word;
_Static_assert(sizeof(word) == 8, "the OpenCL tracer needs a 64-bit system");
enum { MAX_ARGUMENTS = 14 };

struct function {
  const char *name;
  int arguments;
  int creates;    // returns an object, and its status through the last argument
  enum kind work; // what it puts on a queue, if the timeline shows that
  int waits;      // earlier commands may have completed when it returns
  word (*invoke)(struct function *, word *arguments); // if forward is not enough
  void *_Atomic real;
};

// calls.c
word intercept(struct function *function, word *arguments, void *caller);
word forward(struct function *function, word *arguments);

// Calls the real function, untraced, and gives its status.
#define CL(name, ...) \
  ({ static struct function own = {#name}; (int32_t)forward(&own, (word[MAX_ARGUMENTS]){__VA_ARGS__}); })

// queues.c
word create_queue(struct function *, word *);
word create_queue_with_properties(struct function *, word *);
word get_queue_info(struct function *, word *);
word get_profiling_info(struct function *, word *);
word enqueue(struct function *, word *);
void collect_commands(void);

// errors.c
const char *error_name(int32_t status);
