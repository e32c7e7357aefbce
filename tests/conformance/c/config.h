// The policy's settings, read from JSON.
#pragma once

#include "bindings/policy.h"

typedef struct {
  policy_string_t capacity_type;
  double dollars;
} fee_t;

typedef struct {
  policy_list_string_t deny;
  double min_generation;
  policy_string_t time_zone;
  double min_savings;
  fee_t *fees;
  size_t fee_count;
  bool echo;
  policy_string_t fail;
} config_t;

// Strings with escapes are refused: no setting of this policy needs one.
bool parse_config(policy_string_t json, config_t *config, policy_string_t *error);
