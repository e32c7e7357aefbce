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
	Pods  []*Pod
	Extra map[string]string
}

// Pod is a pod that would be disturbed.
type Pod struct {
	Name     string
	Workload *Workload
	Node     string
	// StartedAt is zero until the pod has started.
	StartedAt time.Time
	Extra     map[string]string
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
	Extra     map[string]string
}

// MaintenanceRequest asks whether some workloads' pods may be disturbed now.
type MaintenanceRequest struct {
	Now time.Time
	// Reason is "Empty", "Underutilized", "Drifted", "Expired" or "Unhealthy".
	Reason    string
	Workloads []*Workload
	Pods      []*Pod
	Extra     map[string]string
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
	Extra           map[string]string
}

// PricingRequest asks for the prices to plan with.
type PricingRequest struct {
	Catalog *Catalog
	Extra   map[string]string
}

// Selection answers an [InstancesRequest] for one workload.
type Selection struct {
	// Tiers are the offerings to keep, the most preferred first. The rest are refused.
	Tiers  []Tier
	Reason string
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
