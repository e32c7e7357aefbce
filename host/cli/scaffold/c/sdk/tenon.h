// Helpers over the generated bindings.
//
// The bindings free whatever a hook returns, so all of it must come from the heap. Nothing else
// needs freeing: every call has a fresh instance.
#pragma once

#include <stdio.h>

#include "bindings/policy.h"

// The WIT's strings have a length and no terminator. These are the two arguments of "%.*s".
#define TEXT(string) (int)(string).len, (const char *)(string).ptr

// Writes a line to the call's log. The level is "debug", "info", "warn" or "error".
#define LOG(level, ...) write_log(level, format(__VA_ARGS__))

// The sandbox has no standard output.
#define printf(...) LOG("info", __VA_ARGS__)

// A new string on the heap. It also ends in a zero.
__attribute__((format(__printf__, 1, 2))) policy_string_t format(const char *pattern, ...);

// A new list on the heap, of the strings before NULL.
__attribute__((sentinel)) policy_list_string_t strings(const char *first, ...);

bool equals(policy_string_t string, const char *literal);
void write_log(const char *level, policy_string_t message);

// The value of a key in labels, annotations or an `extra`, as a C string; NULL if it is absent.
const char *lookup(tenon_pairs_t pairs, const char *key);

// Top-level settings. The host has checked that each is of the kind that `describe` declares.
double setting_number(policy_string_t config, const char *name, double fallback);
bool setting_boolean(policy_string_t config, const char *name, bool fallback);
policy_string_t setting_string(policy_string_t config, const char *name, const char *fallback);

// A selection's `extra`. The key is "scores", with one for each offering, or "type-scores", with
// one for each instance type.
tenon_pairs_t scored(const char *key, const double *scores, size_t count);
