#pragma once
#include <cupti.h>

#include "record.h"

// inject.c
int succeeded(CUptiResult result, const char *consequence);

// calls.c
void trace_calls(void);
const char *kernel_launched_at(uint32_t thread, uint64_t time);

// activity.c
void trace_activity(void);
void save_activity(void);

// capture.c
void capture_began(CUstream stream);
void capture_ends(CUstream stream);
void forget_captures(void);
int capture_became_invalid(void);
