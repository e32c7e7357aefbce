package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	scheduler "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

// emptyCluster answers the scheduler's one query, for running pods, with none. It stands in for
// controller-runtime's fake client, whose serialisation would be charged to Karpenter. Any other
// call panics, so a newer Karpenter cannot come to depend on one unnoticed.
type emptyCluster struct{ client.Client }

func (emptyCluster) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

type noEvents struct{}

func (noEvents) Publish(...events.Event) {}

// solve runs one scheduling pass with Karpenter's default settings, but the given time-out (0 for
// none) in place of its one minute. The time covers building the topology and the scheduler, and
// solving. It leaves out what the provisioner does around that: listing and validating pods, and
// sorting each node's instance types by price.
func solve(
	input *workload, catalog []*cloudprovider.InstanceType, workers int, timeout time.Duration,
) (scheduler.Results, time.Duration, error) {
	log.SetLogger(logr.Discard())
	ctx := options.ToContext(log.IntoContext(context.Background(), logr.Discard()), &options.Options{
		PreferencePolicy:  options.PreferencePolicyRespect,
		MinValuesPolicy:   options.MinValuesPolicyStrict,
		IgnoreDRARequests: true,
		FeatureGates:      options.DefaultFeatureGates(),
	})
	settings := []scheduler.Options{
		scheduler.DisableReservedCapacityFallback,
		scheduler.MinValuesPolicy(options.MinValuesPolicyStrict),
		scheduler.NumConcurrentReconciles(workers),
	}
	api, wall := emptyCluster{}, clock.RealClock{}
	cluster := state.NewCluster(wall, api, nil)
	byPool := map[string][]*cloudprovider.InstanceType{}
	for _, pool := range input.pools {
		byPool[pool.Name] = catalog
	}
	runtime.GC() // The garbage of parsing is not the scheduler's.

	start := time.Now()
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	topology, err := scheduler.NewTopology(ctx, api, cluster, nil, input.pools, byPool, input.pods, settings...)
	if err != nil {
		return scheduler.Results{}, 0, fmt.Errorf("building the topology: %w", err)
	}
	results, err := scheduler.NewScheduler(
		ctx, api, input.pools, cluster, nil, topology, byPool, input.daemons, noEvents{}, wall, nil, nil, settings...,
	).Solve(ctx, input.pods)
	elapsed := time.Since(start)
	if err != nil {
		return scheduler.Results{}, elapsed, fmt.Errorf("solving: %w", err)
	}

	seen := len(results.PodErrors)
	for _, claim := range results.NewNodeClaims {
		seen += len(claim.Pods)
	}
	if seen != len(input.pods) {
		return scheduler.Results{}, 0, fmt.Errorf("the plan accounts for %d of %d pods", seen, len(input.pods))
	}
	return results, elapsed, nil
}

// costPerHour prices each node at the cheapest offering that its requirements still allow.
func costPerHour(claims []*scheduler.NodeClaim) (float64, error) {
	total := 0.0
	for _, claim := range claims {
		cheapest := math.Inf(1)
		for _, option := range claim.InstanceTypeOptions {
			for _, offering := range option.Offerings.Compatible(claim.Requirements) {
				cheapest = min(cheapest, offering.Price)
			}
		}
		if math.IsInf(cheapest, 1) {
			return 0, fmt.Errorf("a node of pool %s has no offering", claim.NodePoolName)
		}
		total += cheapest
	}
	return math.Round(total*1e4) / 1e4, nil
}
