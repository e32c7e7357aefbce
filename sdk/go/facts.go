package tenon

// The facts that arrive in Extra, as typed values.

import (
	"strconv"
	"strings"
	"time"
)

// Replicas counts the pods of a workload's owner.
type Replicas struct {
	// Total includes pending pods.
	Total, Ready int
	// RollingOut is whether they are of several revisions.
	RollingOut bool
}

// Drift is why a node is to be replaced.
type Drift struct {
	// Cause is such as "Image" or "NodePool". wit/policy.wit lists them all.
	Cause string
	// Image would replace the node's. It is nil unless that is another one.
	Image *Image
}

// Image is a node image.
type Image struct {
	ID string
	// CreatedAt is zero if it is not known.
	CreatedAt time.Time
}

func dataOf(extra pairs) map[string]string {
	data := map[string]string{}
	for key, value := range extra.lift() {
		if name, isData := strings.CutPrefix(key, "data/"); isData {
			data[name] = value
		}
	}
	return data
}

func replicasOf(extra map[string]string) Replicas {
	// An absent count is zero.
	total, _ := strconv.Atoi(extra["replicas"])
	ready, _ := strconv.Atoi(extra["ready-replicas"])
	return Replicas{total, ready, extra["rolling-out"] == "true"}
}

func driftOf(extra map[string]string) *Drift {
	cause, drifted := extra["drift-cause"]
	if !drifted {
		return nil
	}
	drift := &Drift{Cause: cause}
	if id, differs := extra["drift-image-id"]; differs {
		drift.Image = &Image{id, timeOf(extra["drift-image-created-at"])}
	}
	return drift
}

func destinationOf(extra map[string]string) *Node {
	price, err := strconv.ParseFloat(extra["destination-price-per-hour"], 64)
	if err != nil {
		return nil
	}
	return &Node{
		Name:         extra["destination-name"],
		Pool:         extra["destination-pool"],
		InstanceType: extra["destination-instance-type"],
		Zone:         extra["destination-zone"],
		CapacityType: extra["destination-capacity-type"],
		PricePerHour: price,
	}
}

func timeOf(decimal string) time.Time {
	seconds, err := strconv.ParseInt(decimal, 10, 64)
	return optionalTime{err == nil, seconds}.lift()
}
