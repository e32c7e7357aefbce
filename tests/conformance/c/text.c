#include "text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

policy_string_t format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  size_t length = vsnprintf(NULL, 0, pattern, arguments);
  va_end(arguments);

  char *text = malloc(length + 1);
  va_start(arguments, pattern);
  vsnprintf(text, length + 1, pattern, arguments);
  va_end(arguments);
  return (policy_string_t){(uint8_t *)text, length};
}

bool starts_with(policy_string_t string, policy_string_t prefix) {
  return string.len >= prefix.len && memcmp(string.ptr, prefix.ptr, prefix.len) == 0;
}

bool same(policy_string_t left, policy_string_t right) { return left.len == right.len && starts_with(left, right); }

bool equals(policy_string_t string, const char *literal) {
  return same(string, (policy_string_t){(uint8_t *)literal, strlen(literal)});
}

void write_log(const char *level, policy_string_t message) {
  policy_string_t name;
  policy_string_set(&name, level);
  host_log(&name, &message);
}

long long micros(double dollars) { return llround(dollars * 1e6); }
