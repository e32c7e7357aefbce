// What the scaffold's helpers lack.
#pragma once

#include "sdk/tenon.h"

bool starts_with(policy_string_t string, policy_string_t prefix);
bool same(policy_string_t left, policy_string_t right);
long long micros(double dollars);
