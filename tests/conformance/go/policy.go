// The conformance policy, as specified in ../README.md.
package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"tenon.dev/tenon"
)

type config struct {
	Deny          []string           `json:"deny" doc:"Prefixes of the instance types to refuse."`
	MinGeneration int                `json:"minGeneration" doc:"The oldest generation to keep."`
	TimeZone      string             `json:"timeZone" doc:"The time zone of the nightly hold."`
	MinSavings    float64            `json:"minSavings" doc:"The least saving to approve, in dollars per hour."`
	Fees          map[string]float64 `json:"fees" doc:"Dollars per hour to add, by capacity type."`
	Echo          bool               `json:"echo" doc:"Log every field of the request."`
	Fail          string             `json:"fail" doc:"Make every hook fail: error or panic."`
}

func init() {
	tenon.Register(tenon.Policy[config]{
		Name:          "conformance",
		Version:       "1.0.0",
		Summary:       "Exercises the whole policy interface.",
		Defaults:      config{TimeZone: "UTC"},
		Reads:         []string{"namespace", "labels/arch", "annotations", "requests", "priority", "replicas", "deadline", "drift"},
		Validate:      validate,
		Instances:     instances,
		Maintenance:   maintenance,
		Consolidation: consolidation,
		Pricing:       pricing,
		Limits:        limits,
	})
}

func main() {}

func validate(c config) error {
	if c.MinGeneration < 0 {
		return errors.New("minGeneration: must not be negative")
	}
	if _, err := tenon.ToCivil(time.Unix(0, 0), c.TimeZone); err != nil {
		return fmt.Errorf("timeZone: %w", err)
	}
	return nil
}

// filtered is shared by the workloads of one call; the next call has a fresh instance.
var filtered *tenon.Selection

func instances(c config, request *tenon.InstancesRequest, w *tenon.Workload) (tenon.Selection, error) {
	catalog := request.Catalog
	if filtered == nil {
		if err := begin(c, request.Data, catalog, request.Workloads...); err != nil {
			return tenon.Selection{}, err
		}
		kept := catalog.WhereType(func(t *tenon.InstanceType) bool {
			denied := slices.ContainsFunc(c.Deny, func(prefix string) bool { return strings.HasPrefix(t.Name, prefix) })
			return t.Generation >= c.MinGeneration && !denied
		})
		reason := fmt.Sprintf("kept %d of %d offerings", len(kept), catalog.Len())
		tenon.Logf(tenon.Info, "%s", reason)
		filtered = &tenon.Selection{Tiers: []tenon.Tier{kept}, Reason: reason}
		switch request.Data["score"] {
		case "types":
			for _, t := range catalog.InstanceTypes {
				filtered.TypeScores = append(filtered.TypeScores, float64(t.CPUMillis)/1000)
			}
		case "offerings":
			for o := range catalog.Offerings() {
				filtered.Scores = append(filtered.Scores, float64(o.Type.CPUMillis)/1000+o.Price)
			}
		}
	}
	arch, prefers := w.Labels["arch"]
	if !prefers {
		return *filtered, nil
	}
	tier := func(preferred bool) tenon.Tier {
		return catalog.Where(func(o tenon.Offering) bool {
			_, kept := slices.BinarySearch(filtered.Tiers[0], o.ID)
			return kept && (o.Type.Architecture == arch) == preferred
		})
	}
	split := *filtered
	split.Tiers = []tenon.Tier{tier(true), tier(false)}
	return split, nil
}

func maintenance(c config, request *tenon.MaintenanceRequest, w *tenon.Workload) (tenon.Permission, error) {
	if err := begin(c, request.Data, nil, w); err != nil {
		return tenon.Permission{}, err
	}
	if request.Reason == "Unhealthy" {
		return tenon.Permission{Allow: true, Reason: "unhealthy"}, nil
	}
	for _, pod := range w.Pods {
		if pod.StartedAt.IsZero() {
			return tenon.Permission{Reason: pod.Name + " has not started"}, nil
		}
	}
	local, err := tenon.ToCivil(request.Now, c.TimeZone)
	if err != nil {
		return tenon.Permission{}, err
	}
	_, offset := local.Zone()
	clock := fmt.Sprintf("%s weekday %d offset %d", local.Format(time.DateTime), (local.Weekday()+6)%7+1, offset)
	if local.Hour() >= 2 {
		return tenon.Permission{Allow: true, Reason: clock}, nil
	}
	until, err := tenon.ToTimestamp(time.Date(local.Year(), local.Month(), local.Day(), 2, 0, 0, 0, time.UTC), c.TimeZone)
	return tenon.Permission{Until: until, Reason: clock}, err
}

func consolidation(c config, request *tenon.ConsolidationRequest) (tenon.Verdict, error) {
	if err := begin(c, request.Data, nil, request.Workloads...); err != nil {
		return tenon.Verdict{}, err
	}
	if c.Echo {
		echoNodes("removed", request.Removed)
		echoNodes("added", request.Added)
	}
	if request.SavingsPerHour < c.MinSavings {
		return tenon.Verdict{Reason: fmt.Sprint("saves only ", micros(request.SavingsPerHour))}, nil
	}
	for _, eviction := range request.RecentEvictions {
		if age := request.Now.Sub(eviction.At); age < time.Hour {
			reason := fmt.Sprintf("%s was evicted %.0f seconds ago", eviction.Workload.Namespace, age.Seconds())
			return tenon.Verdict{Reason: reason}, nil
		}
	}
	return tenon.Verdict{Approve: true, Reason: fmt.Sprintf("moves %d pods", len(request.Pods))}, nil
}

func pricing(c config, request *tenon.PricingRequest) ([]float64, error) {
	if err := begin(c, request.Data, request.Catalog); err != nil {
		return nil, err
	}
	var prices []float64
	for offering := range request.Catalog.Offerings() {
		prices = append(prices, offering.Price+c.Fees[offering.CapacityType])
	}
	return prices, nil
}

func limits(c config, request *tenon.LimitsRequest) ([]tenon.Limit, error) {
	if err := begin(c, request.Data, nil); err != nil {
		return nil, err
	}
	text, limited := request.Data[request.Namespace]
	if !limited {
		return nil, nil
	}
	most, err := strconv.Atoi(text)
	return []tenon.Limit{tenon.EvictionsPerHour(most)}, err
}

func begin(c config, data map[string]string, catalog *tenon.Catalog, workloads ...*tenon.Workload) error {
	switch {
	case c.Fail == "error":
		return errors.New("failed on request")
	case c.Fail == "panic":
		panic("panicked on request")
	case !c.Echo:
		return nil
	case catalog != nil:
		echoCatalog(catalog)
	}
	echo("data", pairs(data))
	for _, w := range workloads {
		echo("workload", w.Namespace, "["+w.Owner+"]", pairs(w.Labels), pairs(w.Annotations), pairs(w.Requests), w.Priority)
		echoFacts(w)
		for _, pod := range w.Pods {
			echo("pod", pod.Name, pod.Workload.Namespace, pod.Node, seconds(pod.StartedAt))
			if pod.Destination != nil {
				echoNodes(pod.Name+" to", []tenon.Node{*pod.Destination})
			}
		}
	}
	return nil
}

func echoFacts(w *tenon.Workload) {
	cause, image := "-", tenon.Image{ID: "-"}
	if w.Drift != nil {
		cause = w.Drift.Cause
		if w.Drift.Image != nil {
			image = *w.Drift.Image
		}
	}
	r := w.Replicas
	echo("facts", w.Namespace, r.Total, r.Ready, r.RollingOut, seconds(w.Deadline), cause, image.ID, seconds(image.CreatedAt))
}

func echoCatalog(catalog *tenon.Catalog) {
	echo("catalog", catalog.Pool, catalog.Launcher)
	for _, t := range catalog.InstanceTypes {
		echo("type", t.Name, t.Architecture, t.CPUManufacturer, t.Generation, t.CPUMillis, t.MemoryMiB,
			t.GPUs, "["+t.GPUName+"]", t.GPUMemoryMiB, t.Accelerators, t.LocalNVMeGB,
			t.NetworkMbps, t.EBSMbps, t.BareMetal, t.Burstable)
	}
	for o := range catalog.Offerings() {
		echo("offering", o.ID, o.Type.Name, o.Zone, o.CapacityType, micros(o.Price))
	}
}

func echoNodes(role string, nodes []tenon.Node) {
	for _, n := range nodes {
		echo(role, n.Name, n.Pool, n.InstanceType, n.Zone, n.CapacityType, micros(n.PricePerHour), seconds(n.CreatedAt))
	}
}

func echo(words ...any) {
	tenon.Logf(tenon.Debug, "%s", strings.TrimSuffix(fmt.Sprintln(words...), "\n"))
}

func pairs[Value any](entries map[string]Value) string {
	var written []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		written = append(written, fmt.Sprintf("%s=%v", key, entries[key]))
	}
	return "[" + strings.Join(written, ",") + "]"
}

func seconds(t time.Time) any {
	if t.IsZero() {
		return "-"
	}
	return t.Unix()
}

func micros(dollars float64) int64 { return int64(math.Round(dollars * 1e6)) }
