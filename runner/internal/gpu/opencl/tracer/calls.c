// Records OpenCL calls as they begin, so that one that never returns is still seen.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "tracer.h"

// AddressSanitizer otherwise refuses to start behind a preloaded library.
EXPORTED const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

static _Thread_local void *current_caller; // set while a traced call is in progress

static int is_ours(void *symbol) {
  Dl_info found, own;
  return dladdr(symbol, &found) && dladdr(is_ours, &own) && found.dli_fbase == own.dli_fbase;
}

static void *find_in(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD), *symbol = handle ? dlsym(handle, name) : NULL;
  return symbol && !is_ours(symbol) ? symbol : NULL;
}

// A plug-in, such as a Python module, brings its loader privately, where RTLD_NEXT does not look.
static void *find(const char *name) {
  Dl_info caller;
  void *symbol = dlsym(RTLD_NEXT, name);
  if (!symbol && dladdr(current_caller, &caller))
    symbol = find_in(caller.dli_fname, name);
  return symbol ?: find_in("libOpenCL.so.1", name);
}

word forward(struct function *f, word *a) {
  if (!f->real && !(f->real = find(f->name))) {
    fprintf(stderr, "OpenCL tracer: no loaded library has %s\n", f->name);
    _exit(127);
  }
  // A function ignores arguments beyond its own.
  word (*real)(word, word, word, word, word, word, word, word, word, word, word, word, word, word) = f->real;
  return real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
}

word intercept(struct function *f, word *a, void *caller) {
  word (*invoke)(struct function *, word *) = f->invoke ?: f->work ? enqueue : forward;
  if (!start_recording())
    return forward(f, a);
  if (current_caller) // the platform calling itself, or a callback of the program's
    return invoke(f, a);
  current_caller = caller;

  int32_t status = 0;
  word *last = &a[f->arguments - 1];
  if (f->creates && !*last)
    *last = (word)&status;

  struct span call = {CALL, .name = f->name, .start = now()};
  struct record *begun = record(call);
  word result = invoke(f, a);
  call.end = now();
  status = f->creates ? *(int32_t *)*last : (int32_t)result;
  call.error = status ? error_name(status) : NULL;
  finish(begun, call);

  if (f->waits)
    collect_commands();
  current_caller = NULL;
  return result;
}
