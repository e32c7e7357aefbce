#include "echo.h"

#include <stdlib.h>

#include "text.h"

#define ECHO(...) write_log("debug", format(__VA_ARGS__))

static const char *boolean(bool value) { return value ? "true" : "false"; }

static policy_string_t seconds(bool present, long long time) { return present ? format("%lld", time) : format("-"); }

static policy_string_t join_pairs(tenon_pairs_t pairs) {
  policy_string_t joined = format("%s", "");
  for (size_t i = 0; i < pairs.len; i++) {
    joined = format("%.*s%s%.*s=%.*s", TEXT(joined), i ? "," : "", TEXT(pairs.ptr[i].f0), TEXT(pairs.ptr[i].f1));
  }
  return joined;
}

static policy_string_t join_requests(policy_list_tuple2_string_u64_t pairs) {
  policy_string_t joined = format("%s", "");
  for (size_t i = 0; i < pairs.len; i++) {
    joined = format("%.*s%s%.*s=%llu", TEXT(joined), i ? "," : "", TEXT(pairs.ptr[i].f0), pairs.ptr[i].f1);
  }
  return joined;
}

static const char *fact(tenon_pairs_t extra, const char *key) {
  const char *value = lookup(extra, key);
  return value ? value : "-";
}

void echo_data(tenon_pairs_t extra) {
  policy_string_t prefix = format("data/");
  tenon_pairs_t data = {calloc(extra.len, sizeof *data.ptr), 0};
  for (size_t i = 0; i < extra.len; i++) {
    policy_string_t key = extra.ptr[i].f0;
    if (!starts_with(key, prefix)) continue;
    data.ptr[data.len].f0 = (policy_string_t){key.ptr + prefix.len, key.len - prefix.len};
    data.ptr[data.len++].f1 = extra.ptr[i].f1;
  }
  policy_string_t joined = join_pairs(data);
  ECHO("data [%.*s]", TEXT(joined));
}

void echo_catalog(const tenon_catalog_t *catalog) {
  ECHO("catalog %.*s %.*s", TEXT(catalog->pool), TEXT(catalog->launcher));
  for (size_t i = 0; i < catalog->instance_types.len; i++) {
    const tenon_instance_type_t *t = &catalog->instance_types.ptr[i];
    ECHO("type %.*s %.*s %.*s %u %u %u %u [%.*s] %u %u %u %u %u %s %s", TEXT(t->name), TEXT(t->architecture),
         TEXT(t->cpu_manufacturer), t->generation, t->cpu_millis, t->memory_mib, t->gpus, TEXT(t->gpu_name),
         t->gpu_memory_mib, t->accelerators, t->local_nvme_gb, t->network_mbps, t->ebs_mbps, boolean(t->bare_metal),
         boolean(t->burstable));
  }
  for (size_t i = 0; i < catalog->offering_types.len; i++) {
    ECHO("offering %zu %.*s %.*s %.*s %lld", i, TEXT(catalog->instance_types.ptr[catalog->offering_types.ptr[i]].name),
         TEXT(catalog->zones.ptr[catalog->offering_zones.ptr[i]]),
         TEXT(catalog->capacity_types.ptr[catalog->offering_capacity_types.ptr[i]]),
         micros(catalog->offering_prices.ptr[i]));
  }
}

void echo_workloads(const tenon_workload_t *workloads, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const tenon_workload_t *w = &workloads[i];
    policy_string_t labels = join_pairs(w->labels), annotations = join_pairs(w->annotations);
    policy_string_t requests = join_requests(w->requests);
    ECHO("workload %.*s [%.*s] [%.*s] [%.*s] [%.*s] %d", TEXT(w->namespace_), TEXT(w->owner), TEXT(labels),
         TEXT(annotations), TEXT(requests), w->priority);
    ECHO("facts %.*s %s %s %s %s %s %s %s", TEXT(w->namespace_), fact(w->extra, "replicas"),
         fact(w->extra, "ready-replicas"), fact(w->extra, "rolling-out"), fact(w->extra, "deadline"),
         fact(w->extra, "drift-cause"), fact(w->extra, "drift-image-id"), fact(w->extra, "drift-image-created-at"));
  }
}

void echo_pods(const tenon_pod_t *pods, size_t count, const tenon_workload_t *workloads) {
  for (size_t i = 0; i < count; i++) {
    const tenon_pod_t *pod = &pods[i];
    policy_string_t started = seconds(pod->started_at.is_some, pod->started_at.val);
    ECHO("pod %.*s %.*s %.*s %.*s", TEXT(pod->name), TEXT(workloads[pod->workload].namespace_), TEXT(pod->node),
         TEXT(started));
    if (!lookup(pod->extra, "destination-name")) continue;
    ECHO("%.*s to %s %s %s %s %s %lld -", TEXT(pod->name), fact(pod->extra, "destination-name"),
         fact(pod->extra, "destination-pool"), fact(pod->extra, "destination-instance-type"),
         fact(pod->extra, "destination-zone"), fact(pod->extra, "destination-capacity-type"),
         micros(atof(fact(pod->extra, "destination-price-per-hour"))));
  }
}

void echo_nodes(const char *role, exports_consolidation_list_node_t nodes) {
  for (size_t i = 0; i < nodes.len; i++) {
    const exports_consolidation_node_t *node = &nodes.ptr[i];
    policy_string_t created = seconds(node->created_at.is_some, node->created_at.val);
    ECHO("%s %.*s %.*s %.*s %.*s %.*s %lld %.*s", role, TEXT(node->name), TEXT(node->pool), TEXT(node->instance_type),
         TEXT(node->zone), TEXT(node->capacity_type), micros(node->price_per_hour), TEXT(created));
  }
}
