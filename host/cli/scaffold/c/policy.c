#include <assert.h>
#include <stdlib.h>

#include "sdk/tenon.h"

static double min_generation(policy_string_t config) { return setting_number(config, "minGeneration", 6); }

void exports_metadata_describe(exports_metadata_description_t *description) {
  exports_metadata_setting_t *settings = calloc(2, sizeof *settings);
  settings[0] = (exports_metadata_setting_t){
      .name = format("minGeneration"),
      .kind = format("integer"),
      .description = format("The oldest generation to launch."),
  };
  settings[1] = (exports_metadata_setting_t){
      .name = format("timeZone"),
      .kind = format("string"),
      .description = format("The time zone of the office."),
  };
  *description = (exports_metadata_description_t){
      .name = format("{{name}}"),
      .version = format("0.1.0"),
      .summary = format("Prefers recent Arm types, and holds pods during office hours."),
      .hooks = strings("instances", "maintenance", NULL),
      .settings = {settings, 2},
  };
}

bool exports_metadata_validate(policy_string_t *config, policy_string_t *error) {
  if (min_generation(*config) >= 0) return true;
  *error = format("minGeneration: must not be negative");
  return false;
}

static exports_instances_selection_t select_for(const tenon_catalog_t *catalog, double oldest) {
  size_t count = catalog->offering_types.len;
  policy_list_u32_t *tiers = calloc(2, sizeof *tiers);
  tiers[0].ptr = malloc(count * sizeof(uint32_t));
  tiers[1].ptr = malloc(count * sizeof(uint32_t));
  for (uint32_t offering = 0; offering < count; offering++) {
    uint32_t index = catalog->offering_types.ptr[offering];
    assert(index < catalog->instance_types.len);
    const tenon_instance_type_t *type = &catalog->instance_types.ptr[index];
    if (type->generation < oldest) continue;
    policy_list_u32_t *tier = &tiers[equals(type->architecture, "arm64") ? 0 : 1];
    tier->ptr[tier->len++] = offering;
  }
  LOG("info", "kept %zu of %zu offerings", tiers[0].len + tiers[1].len, count);
  return (exports_instances_selection_t){.tiers = {tiers, 2}, .reason = format("generation %.0f or later", oldest)};
}

bool exports_instances_select_instances(exports_instances_instances_request_t *request,
                                        exports_instances_list_selection_t *selections, policy_string_t *error) {
  (void)error;
  selections->len = request->workloads.len;
  selections->ptr = calloc(selections->len, sizeof *selections->ptr);
  for (size_t i = 0; i < selections->len; i++) {
    selections->ptr[i] = select_for(&request->catalog, min_generation(request->config));
  }
  return true;
}

bool exports_maintenance_check_maintenance(exports_maintenance_maintenance_request_t *request,
                                           exports_maintenance_list_permission_t *permissions, policy_string_t *error) {
  policy_string_t zone = setting_string(request->config, "timeZone", "UTC");
  host_civil_time_t local;
  if (!host_to_civil(request->now, &zone, &local, error)) return false;
  host_civil_time_t evening = {.year = local.year, .month = local.month, .day = local.day, .hour = 18};

  permissions->len = request->workloads.len;
  permissions->ptr = calloc(permissions->len, sizeof *permissions->ptr);
  for (size_t i = 0; i < permissions->len; i++) {
    exports_maintenance_permission_t *permission = &permissions->ptr[i];
    permission->allow = local.weekday > 5 || local.hour < 9 || local.hour >= 18;
    if (permission->allow) continue;
    permission->reason = format("office hours");
    permission->until.is_some = true;
    if (!host_to_timestamp(&evening, &zone, &permission->until.val, error)) return false;
  }
  return true;
}
