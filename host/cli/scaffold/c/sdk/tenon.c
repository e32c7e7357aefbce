#include "tenon.h"

#include <stdarg.h>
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

policy_list_string_t strings(const char *first, ...) {
  policy_list_string_t list = {0};
  va_list rest;
  va_start(rest, first);
  for (const char *item = first; item; item = va_arg(rest, const char *)) {
    list.ptr = realloc(list.ptr, (list.len + 1) * sizeof *list.ptr);
    policy_string_dup(&list.ptr[list.len++], item);
  }
  va_end(rest);
  return list;
}

bool equals(policy_string_t string, const char *literal) {
  return string.len == strlen(literal) && memcmp(string.ptr, literal, string.len) == 0;
}

void write_log(const char *level, policy_string_t message) {
  if (message.len > 0 && message.ptr[message.len - 1] == '\n') message.len--;
  policy_string_t name;
  policy_string_set(&name, level);
  host_log(&name, &message);
}

// The Makefile has assert call this.
_Noreturn void log_failed_assert(const char *condition, const char *file, int line, const char *function) {
  LOG("error", "assertion failed in %s: %s (%s:%d)", function, condition, file, line);
  abort();
}

const char *lookup(tenon_pairs_t pairs, const char *key) {
  for (size_t i = 0; i < pairs.len; i++) {
    if (equals(pairs.ptr[i].f0, key)) return (const char *)format("%.*s", TEXT(pairs.ptr[i].f1)).ptr;
  }
  return NULL;
}

static const char *closing_quote(const char *opening) {
  const char *at = opening + 1;
  while (*at != '"') at += *at == '\\' ? 2 : 1;
  return at;
}

// Where a top-level field's value starts; NULL if it is absent or null. The host sends valid JSON.
static const char *setting(policy_string_t config, const char *name) {
  int depth = 0;
  for (const char *at = (const char *)format("%.*s", TEXT(config)).ptr; *at; at++) {
    depth += (*at == '{') - (*at == '}');
    if (*at != '"') continue;
    const char *start = at + 1;
    at = closing_quote(at);
    const char *next = at + 1 + strspn(at + 1, " \t\r\n");
    if (depth == 1 && *next == ':' && equals((policy_string_t){(uint8_t *)start, at - start}, name)) {
      const char *value = next + strspn(next, ": \t\r\n");
      return *value == 'n' ? NULL : value;
    }
  }
  return NULL;
}

double setting_number(policy_string_t config, const char *name, double fallback) {
  const char *value = setting(config, name);
  return value ? strtod(value, NULL) : fallback;
}

bool setting_boolean(policy_string_t config, const char *name, bool fallback) {
  const char *value = setting(config, name);
  return value ? *value == 't' : fallback;
}

policy_string_t setting_string(policy_string_t config, const char *name, const char *fallback) {
  static const char LETTERS[] = "bfnrt\"\\/", MEANINGS[] = "\b\f\n\r\t\"\\/";
  const char *at = setting(config, name);
  if (!at) return format("%s", fallback);
  const char *end = closing_quote(at);
  policy_string_t text = {calloc(end - at, 1), 0};
  while (++at < end) {
    if (*at != '\\') {
      text.ptr[text.len++] = *at;
    } else if (*++at == 'u') {
      // The host writes only control characters in this way.
      text.ptr[text.len++] = strtol((char[]){at[3], at[4], 0}, NULL, 16);
      at += 4;
    } else {
      text.ptr[text.len++] = MEANINGS[strchr(LETTERS, *at) - LETTERS];
    }
  }
  return text;
}

tenon_pairs_t scored(const char *key, const double *scores, size_t count) {
  enum { WIDTH_MAX = 24 };
  char *text = malloc(count * WIDTH_MAX + 1), *end = text;
  for (size_t i = 0; i < count; i++) {
    if (i > 0) *end++ = ',';
    double score = scores[i];
    if (!(score >= 1e-3 && score < 1e9)) {
      end += snprintf(end, WIDTH_MAX, "%.7g", score);
      continue;
    }
    // Whole billionths cost far less fuel than the C library's decimals.
    char digits[WIDTH_MAX], *first = digits + WIDTH_MAX;
    for (uint64_t rest = score * 1e9 + 0.5; rest > 0; rest /= 10) *--first = '0' + rest % 10;
    while (first < digits + WIDTH_MAX) *end++ = *first++;
    memcpy(end, "e-9", 3);
    end += 3;
  }
  tenon_pairs_t extra = {malloc(sizeof *extra.ptr), 1};
  extra.ptr[0].f0 = format("%s", key);
  extra.ptr[0].f1 = (policy_string_t){(uint8_t *)text, end - text};
  return extra;
}
