// Logs the parts of a request.
#pragma once

#include "bindings/policy.h"

void echo_data(tenon_pairs_t extra);
void echo_catalog(const tenon_catalog_t *catalog);
void echo_workloads(const tenon_workload_t *workloads, size_t count);
void echo_pods(const tenon_pod_t *pods, size_t count, const tenon_workload_t *workloads);
void echo_nodes(const char *role, exports_consolidation_list_node_t nodes);
