#include "text.h"

#include <math.h>
#include <string.h>

bool starts_with(policy_string_t string, policy_string_t prefix) {
  return string.len >= prefix.len && memcmp(string.ptr, prefix.ptr, prefix.len) == 0;
}

bool same(policy_string_t left, policy_string_t right) { return left.len == right.len && starts_with(left, right); }

long long micros(double dollars) { return llround(dollars * 1e6); }
