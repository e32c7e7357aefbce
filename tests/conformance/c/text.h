// The WIT's strings, which have a length and no terminator.
#pragma once

#include "bindings/policy.h"

// The two arguments of "%.*s".
#define TEXT(string) (int)(string).len, (const char *)(string).ptr

// A new string on the heap, where the bindings expect results to be.
__attribute__((format(printf, 1, 2))) policy_string_t format(const char *pattern, ...);

bool starts_with(policy_string_t string, policy_string_t prefix);
bool same(policy_string_t left, policy_string_t right);
bool equals(policy_string_t string, const char *literal);
void write_log(const char *level, policy_string_t message);
long long micros(double dollars);
