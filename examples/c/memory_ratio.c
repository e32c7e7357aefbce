// Prefers instance types whose memory per CPU is near the workload's own, so neither is stranded.
//
// The bindings free whatever a function returns, so all of it comes from the heap. Arguments are
// never freed: every call has a fresh instance.

#include <stdlib.h>
#include <string.h>

#include "bindings/policy.h"

// EC2's c, m and r families are a factor of 2 apart, so this admits one or two of them.
static const double TOLERANCE = 1.5;

static policy_string_t string(const char *text) {
  policy_string_t copy;
  policy_string_dup(&copy, text);
  return copy;
}

static policy_list_string_t list_of_one(const char *text) {
  policy_list_string_t list = {malloc(sizeof(policy_string_t)), 1};
  list.ptr[0] = string(text);
  return list;
}

void exports_metadata_describe(exports_metadata_description_t *description) {
  *description = (exports_metadata_description_t){
      .name = string("memory-ratio"),
      .version = string("1.0.0"),
      .summary = string("Prefers instance types with the workload's ratio of memory to CPU."),
      .hooks = list_of_one("instances"),
      .reads = list_of_one("requests"),
  };
}

// There are no settings, and the host refuses a config with unknown ones.
bool exports_metadata_validate(policy_string_t *config, policy_string_t *error) {
  (void)config, (void)error;
  return true;
}

static double requested(const tenon_workload_t *workload, const char *resource) {
  for (size_t i = 0; i < workload->requests.len; i++) {
    policy_string_t name = workload->requests.ptr[i].f0;
    if (name.len == strlen(resource) && memcmp(name.ptr, resource, name.len) == 0) {
      return workload->requests.ptr[i].f1;
    }
  }
  return 0;
}

static exports_instances_selection_t select_for(const tenon_workload_t *workload, const tenon_catalog_t *catalog) {
  double cpu_millis = requested(workload, "cpu");
  double memory_mib = requested(workload, "memory") / (1 << 20);
  size_t count = catalog->offering_types.len;

  policy_list_u32_t *tiers = calloc(2, sizeof *tiers);
  tiers[0].ptr = malloc(count * sizeof(uint32_t));
  tiers[1].ptr = malloc(count * sizeof(uint32_t));
  for (uint32_t offering = 0; offering < count; offering++) {
    const tenon_instance_type_t *type = &catalog->instance_types.ptr[catalog->offering_types.ptr[offering]];
    // Cross-multiplied, so that a workload without requests needs no special case.
    double offered = type->memory_mib * cpu_millis, wanted = memory_mib * type->cpu_millis;
    bool near = offered <= wanted * TOLERANCE && wanted <= offered * TOLERANCE;
    policy_list_u32_t *tier = &tiers[near ? 0 : 1];
    tier->ptr[tier->len++] = offering;
  }
  return (exports_instances_selection_t){.tiers = {tiers, 2}, .reason = string("nearest memory per CPU first")};
}

bool exports_instances_select_instances(exports_instances_instances_request_t *request,
                                        exports_instances_list_selection_t *selections, policy_string_t *error) {
  (void)error;
  selections->len = request->workloads.len;
  selections->ptr = calloc(selections->len, sizeof *selections->ptr);
  for (size_t i = 0; i < selections->len; i++) {
    selections->ptr[i] = select_for(&request->workloads.ptr[i], &request->catalog);
  }
  return true;
}
