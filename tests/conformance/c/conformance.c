// The conformance policy, as specified in ../README.md.
//
// The bindings free whatever a function returns, so all of it comes from the heap. Nothing else is
// freed: every call has a fresh instance.

#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "echo.h"
#include "text.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const struct {
  const char *name, *kind, *description;
} SETTINGS[] = {
    {"deny", "list", "Prefixes of the instance types to refuse."},
    {"minGeneration", "integer", "The oldest generation to keep."},
    {"timeZone", "string", "The time zone of the nightly hold."},
    {"minSavings", "number", "The least saving to approve, in dollars per hour."},
    {"fees", "object", "Dollars per hour to add, by capacity type."},
    {"echo", "boolean", "Log every field of the request."},
    {"fail", "string", "Make every hook fail: error or panic."},
};

void exports_metadata_describe(exports_metadata_description_t *description) {
  exports_metadata_setting_t *settings = calloc(COUNT(SETTINGS), sizeof *settings);
  for (size_t i = 0; i < COUNT(SETTINGS); i++) {
    policy_string_dup(&settings[i].name, SETTINGS[i].name);
    policy_string_dup(&settings[i].kind, SETTINGS[i].kind);
    policy_string_dup(&settings[i].description, SETTINGS[i].description);
  }
  *description = (exports_metadata_description_t){
      .name = format("conformance"),
      .version = format("1.0.0"),
      .summary = format("Exercises the whole policy interface."),
      .hooks = strings("instances", "maintenance", "consolidation", "pricing", "limits", NULL),
      .settings = {settings, COUNT(SETTINGS)},
      .reads = strings("namespace", "labels/arch", "annotations", "requests", "priority", "replicas", "deadline",
                       "drift", NULL),
  };
}

bool exports_metadata_validate(policy_string_t *json, policy_string_t *error) {
  config_t config;
  if (!parse_config(*json, &config, error)) return false;
  if (config.min_generation < 0) {
    *error = format("minGeneration: must not be negative");
    return false;
  }
  host_civil_time_t civil;
  if (host_to_civil(0, &config.time_zone, &civil, error)) return true;
  *error = format("timeZone: %.*s", TEXT(*error));
  return false;
}

static bool begin(policy_string_t json, tenon_pairs_t extra, config_t *config, policy_string_t *error) {
  if (!parse_config(json, config, error)) return false;
  if (equals(config->fail, "panic")) {
    // A trap carries no message, so it goes to the log first.
    write_log("error", format("panicked on request"));
    abort();
  }
  if (equals(config->fail, "error")) {
    *error = format("failed on request");
    return false;
  }
  if (config->echo) echo_data(extra);
  return true;
}

static bool keeps(const config_t *config, const tenon_instance_type_t *type) {
  for (size_t i = 0; i < config->deny.len; i++) {
    if (starts_with(type->name, config->deny.ptr[i])) return false;
  }
  return type->generation >= config->min_generation;
}

static policy_list_u32_t kept_offerings(const config_t *config, const tenon_catalog_t *catalog) {
  bool *kept_types = calloc(catalog->instance_types.len, sizeof *kept_types);
  for (size_t i = 0; i < catalog->instance_types.len; i++) {
    kept_types[i] = keeps(config, &catalog->instance_types.ptr[i]);
  }
  policy_list_u32_t kept = {malloc(catalog->offering_types.len * sizeof *kept.ptr), 0};
  for (uint32_t offering = 0; offering < catalog->offering_types.len; offering++) {
    if (kept_types[catalog->offering_types.ptr[offering]]) kept.ptr[kept.len++] = offering;
  }
  return kept;
}

static policy_list_list_u32_t tiers_for(const tenon_workload_t *workload, const tenon_catalog_t *catalog,
                                        policy_list_u32_t kept) {
  const policy_string_t *arch = NULL;
  for (size_t i = 0; i < workload->labels.len; i++) {
    if (equals(workload->labels.ptr[i].f0, "arch")) arch = &workload->labels.ptr[i].f1;
  }
  policy_list_list_u32_t tiers = {calloc(2, sizeof *tiers.ptr), arch ? 2 : 1};
  for (size_t i = 0; i < tiers.len; i++) tiers.ptr[i].ptr = malloc(kept.len * sizeof *kept.ptr);
  for (size_t i = 0; i < kept.len; i++) {
    const tenon_instance_type_t *type = &catalog->instance_types.ptr[catalog->offering_types.ptr[kept.ptr[i]]];
    policy_list_u32_t *tier = &tiers.ptr[arch && !same(type->architecture, *arch)];
    tier->ptr[tier->len++] = kept.ptr[i];
  }
  return tiers;
}

static tenon_pairs_t scores_for(const char *scope, const tenon_catalog_t *catalog) {
  bool by_type = scope && strcmp(scope, "types") == 0;
  if (!by_type && !(scope && strcmp(scope, "offerings") == 0)) return (tenon_pairs_t){0};
  size_t count = by_type ? catalog->instance_types.len : catalog->offering_types.len;
  double *scores = malloc(count * sizeof *scores);
  for (size_t i = 0; i < count; i++) {
    const tenon_instance_type_t *type = &catalog->instance_types.ptr[by_type ? i : catalog->offering_types.ptr[i]];
    scores[i] = type->cpu_millis / 1000.0 + (by_type ? 0 : catalog->offering_prices.ptr[i]);
  }
  return scored(by_type ? "type-scores" : "scores", scores, count);
}

bool exports_instances_select_instances(exports_instances_instances_request_t *request,
                                        exports_instances_list_selection_t *selections, policy_string_t *error) {
  config_t config;
  if (!begin(request->config, request->extra, &config, error)) return false;
  if (config.echo) {
    echo_catalog(&request->catalog);
    echo_workloads(request->workloads.ptr, request->workloads.len);
  }
  policy_list_u32_t kept = kept_offerings(&config, &request->catalog);
  policy_string_t reason = format("kept %zu of %zu offerings", kept.len, request->catalog.offering_types.len);
  write_log("info", reason);

  selections->len = request->workloads.len;
  selections->ptr = calloc(selections->len, sizeof *selections->ptr);
  for (size_t i = 0; i < selections->len; i++) {
    selections->ptr[i].tiers = tiers_for(&request->workloads.ptr[i], &request->catalog, kept);
    selections->ptr[i].reason = format("%.*s", TEXT(reason));
    selections->ptr[i].extra = scores_for(lookup(request->extra, "data/score"), &request->catalog);
  }
  return true;
}

static bool permit(config_t *config, const exports_maintenance_maintenance_request_t *request, size_t workload,
                   exports_maintenance_permission_t *permission, policy_string_t *error) {
  if (equals(request->reason, "Unhealthy")) {
    *permission = (exports_maintenance_permission_t){.allow = true, .reason = format("unhealthy")};
    return true;
  }
  for (size_t i = 0; i < request->pods.len; i++) {
    const tenon_pod_t *pod = &request->pods.ptr[i];
    if (pod->workload == workload && !pod->started_at.is_some) {
      *permission = (exports_maintenance_permission_t){.reason = format("%.*s has not started", TEXT(pod->name))};
      return true;
    }
  }
  host_civil_time_t t;
  if (!host_to_civil(request->now, &config->time_zone, &t, error)) return false;
  *permission = (exports_maintenance_permission_t){
      .allow = t.hour >= 2,
      .reason = format("%d-%02d-%02d %02d:%02d:%02d weekday %d offset %d", t.year, t.month, t.day, t.hour, t.minute,
                       t.second, t.weekday, t.offset_seconds),
  };
  if (permission->allow) return true;
  host_civil_time_t end = {.year = t.year, .month = t.month, .day = t.day, .hour = 2};
  permission->until.is_some = true;
  return host_to_timestamp(&end, &config->time_zone, &permission->until.val, error);
}

bool exports_maintenance_check_maintenance(exports_maintenance_maintenance_request_t *request,
                                           exports_maintenance_list_permission_t *permissions, policy_string_t *error) {
  config_t config;
  if (!begin(request->config, request->extra, &config, error)) return false;
  if (config.echo) {
    echo_workloads(request->workloads.ptr, request->workloads.len);
    echo_pods(request->pods.ptr, request->pods.len, request->workloads.ptr);
  }
  permissions->len = request->workloads.len;
  permissions->ptr = calloc(permissions->len, sizeof *permissions->ptr);
  for (size_t i = 0; i < permissions->len; i++) {
    if (!permit(&config, request, i, &permissions->ptr[i], error)) return false;
  }
  return true;
}

static exports_consolidation_verdict_t review(const config_t *config,
                                              const exports_consolidation_consolidation_request_t *request) {
  if (request->savings_per_hour < config->min_savings) {
    return (exports_consolidation_verdict_t){.reason = format("saves only %lld", micros(request->savings_per_hour))};
  }
  for (size_t i = 0; i < request->recent_evictions.len; i++) {
    const exports_consolidation_eviction_t *eviction = &request->recent_evictions.ptr[i];
    long long age = request->now - eviction->at;
    if (age >= 3600) continue;
    policy_string_t namespace = request->workloads.ptr[eviction->workload].namespace_;
    return (exports_consolidation_verdict_t){.reason = format("%.*s was evicted %lld seconds ago", TEXT(namespace), age)};
  }
  return (exports_consolidation_verdict_t){.approve = true, .reason = format("moves %zu pods", request->pods.len)};
}

bool exports_consolidation_review_consolidation(exports_consolidation_consolidation_request_t *request,
                                                exports_consolidation_verdict_t *verdict, policy_string_t *error) {
  config_t config;
  if (!begin(request->config, request->extra, &config, error)) return false;
  if (config.echo) {
    echo_workloads(request->workloads.ptr, request->workloads.len);
    echo_pods(request->pods.ptr, request->pods.len, request->workloads.ptr);
    echo_nodes("removed", request->removed);
    echo_nodes("added", request->added);
  }
  *verdict = review(&config, request);
  return true;
}

static double fee_for(const config_t *config, policy_string_t capacity_type) {
  for (size_t i = 0; i < config->fee_count; i++) {
    if (same(config->fees[i].capacity_type, capacity_type)) return config->fees[i].dollars;
  }
  return 0;
}

bool exports_pricing_set_prices(exports_pricing_pricing_request_t *request, exports_pricing_prices_t *prices,
                                policy_string_t *error) {
  config_t config;
  if (!begin(request->config, request->extra, &config, error)) return false;
  const tenon_catalog_t *catalog = &request->catalog;
  if (config.echo) echo_catalog(catalog);
  // The request's list is on the heap and is ours, so it can be the answer.
  *prices = (exports_pricing_prices_t){.per_hour = catalog->offering_prices};
  for (size_t i = 0; i < prices->per_hour.len; i++) {
    prices->per_hour.ptr[i] += fee_for(&config, catalog->capacity_types.ptr[catalog->offering_capacity_types.ptr[i]]);
  }
  return true;
}

bool exports_limits_state_limits(exports_limits_limits_request_t *request, exports_limits_list_limit_t *limits,
                                 policy_string_t *error) {
  config_t config;
  if (!begin(request->config, request->extra, &config, error)) return false;
  const char *most = lookup(request->extra, (const char *)format("data/%.*s", TEXT(request->namespace_)).ptr);
  *limits = (exports_limits_list_limit_t){calloc(1, sizeof *limits->ptr), most ? 1 : 0};
  if (most) limits->ptr[0] = (exports_limits_limit_t){.name = format("evictions-per-hour"), .value = atof(most)};
  return true;
}
