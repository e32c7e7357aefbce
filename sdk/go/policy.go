// Package tenon writes Tenon policies in Go. Call [Register] from an init function.
//
// It builds only for GOOS=wasip1 GOARCH=wasm, and uses only the standard library.
package tenon

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// Policy declares a policy. Hooks that are nil are never asked.
//
// Config is a struct with one field per setting. The tag `json` names the setting, `doc` describes
// it, and `required:"true"` makes it mandatory.
type Policy[Config any] struct {
	Name, Version, Summary string
	// Defaults holds the values of the settings that a config leaves out.
	Defaults Config
	// Reads lists the workload fields to fill in, such as "namespace" or "labels/KEY".
	// The less a policy reads, the less often it is asked.
	Reads []string

	// Validate checks a config at load. The error names the field and the remedy.
	Validate func(Config) error
	// Instances chooses the offerings for each workload.
	Instances func(Config, *InstancesRequest, *Workload) (Selection, error)
	// Maintenance says whether each workload's pods may be disturbed now.
	Maintenance func(Config, *MaintenanceRequest, *Workload) (Permission, error)
	// Consolidation says whether a saving is worth moving the pods.
	Consolidation func(Config, *ConsolidationRequest) (Verdict, error)
	// Pricing gives every offering's price per hour, in order. Only platform policies are asked.
	Pricing func(Config, *PricingRequest) ([]float64, error)
	// Limits states the limits that Tenon is to keep for the governed pods of a namespace.
	Limits func(Config, *LimitsRequest) ([]Limit, error)
}

// Register makes p the module's policy. Call it from init, since main never runs.
func Register[Config any](p Policy[Config]) {
	if registered != nil {
		panic("tenon.Register was called twice")
	}
	registered = &p
}

// anyPolicy is a Policy whatever its Config, as the exported functions need it.
type anyPolicy interface {
	describe() description
	validate(config string) error
	instances(config string, request *InstancesRequest) ([]Selection, error)
	maintenance(config string, request *MaintenanceRequest) ([]Permission, error)
	consolidation(config string, request *ConsolidationRequest) (Verdict, error)
	pricing(config string, request *PricingRequest) ([]float64, error)
	limits(config string, request *LimitsRequest) ([]Limit, error)
}

var registered anyPolicy

type description struct {
	name, version, summary string
	hooks, reads           []string
	settings               []setting
}

func (p *Policy[Config]) describe() description {
	var hooks []string
	if p.Instances != nil {
		hooks = append(hooks, "instances")
	}
	if p.Maintenance != nil {
		hooks = append(hooks, "maintenance")
	}
	if p.Consolidation != nil {
		hooks = append(hooks, "consolidation")
	}
	if p.Pricing != nil {
		hooks = append(hooks, "pricing")
	}
	if p.Limits != nil {
		hooks = append(hooks, "limits")
	}
	return description{p.Name, p.Version, p.Summary, hooks, p.Reads, settingsOf(reflect.TypeFor[Config]())}
}

func (p *Policy[Config]) validate(text string) error {
	_, err := withConfig(p, text, func(config Config) (struct{}, error) {
		if p.Validate == nil {
			return struct{}{}, nil
		}
		return struct{}{}, p.Validate(config)
	})
	return err
}

func (p *Policy[Config]) instances(text string, request *InstancesRequest) ([]Selection, error) {
	return withConfig(p, text, func(config Config) ([]Selection, error) {
		return perWorkload(request.Workloads, func(w *Workload) (Selection, error) {
			return p.Instances(config, request, w)
		})
	})
}

func (p *Policy[Config]) maintenance(text string, request *MaintenanceRequest) ([]Permission, error) {
	return withConfig(p, text, func(config Config) ([]Permission, error) {
		return perWorkload(request.Workloads, func(w *Workload) (Permission, error) {
			return p.Maintenance(config, request, w)
		})
	})
}

func (p *Policy[Config]) consolidation(text string, request *ConsolidationRequest) (Verdict, error) {
	return withConfig(p, text, func(config Config) (Verdict, error) { return p.Consolidation(config, request) })
}

func (p *Policy[Config]) pricing(text string, request *PricingRequest) ([]float64, error) {
	return withConfig(p, text, func(config Config) ([]float64, error) { return p.Pricing(config, request) })
}

func (p *Policy[Config]) limits(text string, request *LimitsRequest) ([]Limit, error) {
	return withConfig(p, text, func(config Config) ([]Limit, error) { return p.Limits(config, request) })
}

// withConfig parses the config and runs the author's code, turning a panic into an error.
func withConfig[Config, Answer any](p *Policy[Config], text string, run func(Config) (Answer, error)) (answer Answer, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("panic: %v%s", reason, panicSite())
		}
	}()
	// Decoding may write to the defaults' maps and slices, but no instance serves a second call.
	config := p.Defaults
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
			err = fmt.Errorf("%s: expected %s, found %s", mismatch.Field, mismatch.Type, mismatch.Value)
		}
		return answer, err
	}
	return run(config)
}

// panicSite names the innermost line of the author's main package on the panicking stack.
func panicSite() string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.HasPrefix(frame.Function, "main.") {
			return fmt.Sprintf(" (%s:%d)", path.Base(frame.File), frame.Line)
		}
	}
	return ""
}

func perWorkload[Answer any](workloads []*Workload, hook func(*Workload) (Answer, error)) ([]Answer, error) {
	answers := make([]Answer, len(workloads))
	for i, workload := range workloads {
		answer, err := hook(workload)
		if err != nil {
			return nil, err
		}
		answers[i] = answer
	}
	return answers, nil
}
