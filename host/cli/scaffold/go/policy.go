package main

import (
	"errors"
	"fmt"
	"time"

	"tenon.dev/tenon"
)

type config struct {
	MinGeneration int    `json:"minGeneration" doc:"The oldest generation to launch."`
	TimeZone      string `json:"timeZone" doc:"The time zone of the office."`
}

func init() {
	tenon.Register(tenon.Policy[config]{
		Name:        "{{name}}",
		Version:     "0.1.0",
		Summary:     "Prefers recent Arm types, and holds pods during office hours.",
		Defaults:    config{MinGeneration: 6, TimeZone: "UTC"},
		Validate:    validate,
		Instances:   instances,
		Maintenance: maintenance,
	})
}

func validate(c config) error {
	if c.MinGeneration < 0 {
		return errors.New("minGeneration: must not be negative")
	}
	return nil
}

func instances(c config, request *tenon.InstancesRequest, _ *tenon.Workload) (tenon.Selection, error) {
	tier := func(arm bool) tenon.Tier {
		return request.Catalog.WhereType(func(t *tenon.InstanceType) bool {
			return t.Generation >= c.MinGeneration && (t.Architecture == "arm64") == arm
		})
	}
	reason := fmt.Sprintf("generation %d or later", c.MinGeneration)
	return tenon.Selection{Tiers: []tenon.Tier{tier(true), tier(false)}, Reason: reason}, nil
}

func maintenance(c config, request *tenon.MaintenanceRequest, _ *tenon.Workload) (tenon.Permission, error) {
	local, err := tenon.ToCivil(request.Now, c.TimeZone)
	if err != nil {
		return tenon.Permission{}, err
	}
	if day := local.Weekday(); day == time.Saturday || day == time.Sunday || local.Hour() < 9 || local.Hour() >= 18 {
		return tenon.Permission{Allow: true}, nil
	}
	evening, err := tenon.ToTimestamp(time.Date(local.Year(), local.Month(), local.Day(), 18, 0, 0, 0, time.UTC), c.TimeZone)
	return tenon.Permission{Reason: "office hours", Until: evening}, err
}

// The host calls the hooks; main never runs.
func main() {}
