package tenon

import "time"

// Workload is pods that a policy cannot tell apart. A field not listed in Reads is empty or zero.
type Workload struct {
	Namespace string
	// Owner is the pods' controller, such as "Deployment/web".
	Owner               string
	Labels, Annotations map[string]string
	// Requests is what one pod requests: "cpu" in thousandths, the rest in whole units or bytes.
	Requests map[string]uint64
	Priority int
	// Pods are the pods concerned; none in the Instances hook.
	Pods []*Pod
	// Replicas needs "replicas" in Reads.
	Replicas Replicas
	// Deadline is when policies stop holding the pods' node, or zero if they never do.
	// It is only for the Maintenance hook, with "deadline" in Reads.
	Deadline time.Time
	// Drift is nil unless the node has drifted. It is only for the Maintenance hook, with "drift" in Reads.
	Drift *Drift
	Extra map[string]string
}

// Pod is a pod that would be disturbed.
type Pod struct {
	Name     string
	Workload *Workload
	Node     string
	// StartedAt is zero until the pod has started.
	StartedAt time.Time
	// Destination is where a consolidation would move the pod, and nil in other hooks. A new node has no name.
	Destination *Node
	Extra       map[string]string
}

// Node is a node that a consolidation removes or adds.
type Node struct {
	Name, Pool, InstanceType, Zone, CapacityType string
	PricePerHour                                 float64
	// CreatedAt is zero for a node that is yet to be launched.
	CreatedAt time.Time
	Extra     map[string]string
}

// Eviction is an earlier eviction by Tenon.
type Eviction struct {
	Workload *Workload
	At       time.Time
	Extra    map[string]string
}

// InstancesRequest asks which offerings may be launched for some workloads.
type InstancesRequest struct {
	Workloads []*Workload
	Catalog   *Catalog
	// Data holds the entries of the policy's dataFrom ConfigMaps.
	Data, Extra map[string]string
}

// MaintenanceRequest asks whether some workloads' pods may be disturbed now.
type MaintenanceRequest struct {
	Now time.Time
	// Reason is "Empty", "Underutilized", "Drifted", "Expired" or "Unhealthy".
	Reason    string
	Workloads []*Workload
	Pods      []*Pod
	// Data holds the entries of the policy's dataFrom ConfigMaps.
	Data, Extra map[string]string
}

// ConsolidationRequest asks whether a saving is worth moving some pods.
type ConsolidationRequest struct {
	Now            time.Time
	Removed, Added []Node
	SavingsPerHour float64
	Workloads      []*Workload
	// Pods are the pods that would move, of those that the policy governs.
	Pods []*Pod
	// RecentEvictions are those of these workloads in the last 24 hours.
	RecentEvictions []Eviction
	// Data holds the entries of the policy's dataFrom ConfigMaps.
	Data, Extra map[string]string
}

// PricingRequest asks for the prices to plan with.
type PricingRequest struct {
	Catalog *Catalog
	// Data holds the entries of the policy's dataFrom ConfigMaps.
	Data, Extra map[string]string
}

// LimitsRequest asks for the limits on the governed pods of a namespace.
type LimitsRequest struct {
	Namespace string
	// Data holds the entries of the policy's dataFrom ConfigMaps.
	Data, Extra map[string]string
}

// Selection answers an [InstancesRequest] for one workload.
type Selection struct {
	// Tiers are the offerings to keep, the most preferred first. The rest are refused.
	Tiers  []Tier
	Reason string
	// Scores has one number above zero for each offering. Twice the score is worth twice the price.
	Scores []float64
	// TypeScores takes the place of Scores, and is cheaper: one for each of the catalog's InstanceTypes.
	TypeScores []float64
}

// Permission answers a [MaintenanceRequest] for one workload.
type Permission struct {
	Allow bool
	// Until is when the answer is next expected to change, or zero if there is no such time.
	Until  time.Time
	Reason string
}

// Verdict answers a [ConsolidationRequest].
type Verdict struct {
	Approve bool
	Reason  string
}

// Limit is something for Tenon to count. A list of them answers a [LimitsRequest].
type Limit struct {
	Name  string
	Value float64
}

// EvictionsPerHour is the most pods to evict in any hour, for all reasons together.
func EvictionsPerHour(most int) Limit { return Limit{"evictions-per-hour", float64(most)} }

// DollarsPerHour is the share of the nodes' prices beyond which no node is launched for the pods.
func DollarsPerHour(most float64) Limit { return Limit{"dollars-per-hour", most} }

// OnDemandPercent is the least share of each workload's pods that runs on other nodes than spot ones.
func OnDemandPercent(least float64) Limit { return Limit{"on-demand-percent", least} }
