// Command karpenter runs Karpenter's scheduler on a benchmark workload and prints, as JSON, how
// long it took and what its plan costs.
//
//	karpenter -catalog CATALOG.csv [-workers N] [-timeout 10m] WORKLOAD.json
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

const karpenterModule = "sigs.k8s.io/karpenter"

// report describes the plan. After a time-out there is none, and only the time and version are set.
type report struct {
	SolveMs       float64 `json:"solveMs"`
	Nodes         int     `json:"nodes"`
	CostPerHour   float64 `json:"costPerHour"`
	Unschedulable int     `json:"unschedulable"`
	Version       string  `json:"version"`
	TimedOut      bool    `json:"timedOut,omitempty"`
}

func main() {
	catalog := flag.String("catalog", "", "the EC2 catalog, a CSV `file`")
	// Karpenter starts one worker for each core that its container requests.
	workers := flag.Int("workers", runtime.GOMAXPROCS(0), "how many candidate nodes to evaluate at once")
	timeout := flag.Duration("timeout", 0, "give up after solving for this long; 0 for never")
	version := flag.Bool("version", false, "print the versions of Karpenter and Go, and exit")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: karpenter -catalog CATALOG.csv [-workers N] [-timeout 10m] WORKLOAD.json")
		flag.PrintDefaults()
	}
	flag.Parse()

	if *version {
		fmt.Printf("%s, %s\n", karpenterVersion(), runtime.Version())
		return
	}
	if *catalog == "" || *workers < 1 || *timeout < 0 || flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*catalog, flag.Arg(0), *workers, *timeout); err != nil {
		fmt.Fprintln(os.Stderr, "karpenter:", err)
		os.Exit(1)
	}
}

func run(catalogPath, workloadPath string, workers int, timeout time.Duration) error {
	instanceTypes, err := readCatalog(catalogPath)
	if err != nil {
		return fmt.Errorf("reading %s: %w", catalogPath, err)
	}
	input, err := readWorkload(workloadPath)
	if err != nil {
		return fmt.Errorf("reading %s: %w", workloadPath, err)
	}
	results, elapsed, err := solve(input, instanceTypes, workers, timeout)
	summary := report{SolveMs: float64(elapsed.Microseconds()) / 1000, Version: karpenterVersion()}
	if errors.Is(err, context.DeadlineExceeded) {
		summary.TimedOut = true
		return json.NewEncoder(os.Stdout).Encode(summary)
	}
	if err != nil {
		return err
	}
	summary.Nodes, summary.Unschedulable = len(results.NewNodeClaims), len(results.PodErrors)
	if summary.CostPerHour, err = costPerHour(results.NewNodeClaims); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(summary)
}

func karpenterVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == karpenterModule {
				return module.Version
			}
		}
	}
	return "unknown"
}
