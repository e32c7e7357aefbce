#include "config.h"

#include <stdlib.h>
#include <string.h>

#include "text.h"

// Each reader advances the cursor, over text that ends in a zero, and says whether it matched.

static bool read_token(char **cursor, const char *token) {
  *cursor += strspn(*cursor, " \t\r\n");
  if (strncmp(*cursor, token, strlen(token)) != 0) return false;
  *cursor += strlen(token);
  return true;
}

static bool read_string(char **cursor, policy_string_t *string) {
  if (!read_token(cursor, "\"")) return false;
  *string = (policy_string_t){(uint8_t *)*cursor, strcspn(*cursor, "\"\\")};
  *cursor += string->len;
  return read_token(cursor, "\"");
}

static bool read_number(char **cursor, double *number) {
  char *start = *cursor;
  *number = strtod(start, cursor);
  return *cursor != start;
}

static bool read_deny(char **cursor, policy_list_string_t *deny) {
  if (!read_token(cursor, "[")) return false;
  for (; !read_token(cursor, "]"); read_token(cursor, ",")) {
    deny->ptr = realloc(deny->ptr, (deny->len + 1) * sizeof *deny->ptr);
    if (!read_string(cursor, &deny->ptr[deny->len++])) return false;
  }
  return true;
}

static bool read_fees(char **cursor, config_t *config) {
  if (!read_token(cursor, "{")) return false;
  for (; !read_token(cursor, "}"); read_token(cursor, ",")) {
    config->fees = realloc(config->fees, (config->fee_count + 1) * sizeof *config->fees);
    fee_t *fee = &config->fees[config->fee_count++];
    if (!read_string(cursor, &fee->capacity_type) || !read_token(cursor, ":")) return false;
    if (!read_number(cursor, &fee->dollars)) return false;
  }
  return true;
}

static bool read_setting(char **cursor, policy_string_t name, config_t *config) {
  if (read_token(cursor, "null")) return true;
  if (equals(name, "deny")) return read_deny(cursor, &config->deny);
  if (equals(name, "minGeneration")) return read_number(cursor, &config->min_generation);
  if (equals(name, "timeZone")) return read_string(cursor, &config->time_zone);
  if (equals(name, "minSavings")) return read_number(cursor, &config->min_savings);
  if (equals(name, "fees")) return read_fees(cursor, config);
  if (equals(name, "fail")) return read_string(cursor, &config->fail);
  if (!equals(name, "echo")) return false;
  config->echo = read_token(cursor, "true");
  return config->echo || read_token(cursor, "false");
}

bool parse_config(policy_string_t json, config_t *config, policy_string_t *error) {
  *config = (config_t){.time_zone = format("UTC")};
  char *cursor = (char *)format("%.*s", TEXT(json)).ptr;
  for (read_token(&cursor, "{"); !read_token(&cursor, "}"); read_token(&cursor, ",")) {
    policy_string_t name = format("config");
    if (!read_string(&cursor, &name) || !read_token(&cursor, ":") || !read_setting(&cursor, name, config)) {
      *error = format("%.*s: cannot be read", TEXT(name));
      return false;
    }
  }
  return true;
}
