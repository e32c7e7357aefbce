package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

const (
	awsLabelPrefix = "karpenter.k8s.aws/instance-"
	region         = "us-east-1"
	mib            = 1 << 20
)

// typeName splits g4dn.8xlarge into its family, category, generation and size.
var typeName = regexp.MustCompile(`^(([a-z]+)(?:-[0-9]+tb)?([0-9]*)[^.]*)\.(.+)$`)

// labelColumns names the catalog column that holds each AWS label.
var labelColumns = map[string]string{
	"cpu":                      "vcpu",
	"cpu-manufacturer":         "cpu_manufacturer",
	"memory":                   "memory_mib",
	"hypervisor":               "hypervisor",
	"local-nvme":               "local_nvme_gb",
	"network-bandwidth":        "network_mbps",
	"ebs-bandwidth":            "ebs_mbps",
	"gpu-count":                "gpu_count",
	"gpu-manufacturer":         "gpu_manufacturer",
	"gpu-name":                 "gpu_name",
	"gpu-memory":               "gpu_memory_mib",
	"accelerator-count":        "accelerator_count",
	"accelerator-manufacturer": "accelerator_manufacturer",
	"accelerator-name":         "accelerator_name",
}

// A cloud provider declares its labels, or pods could not select on those that the pool leaves open.
func init() {
	for _, label := range []string{"family", "category", "generation", "size"} {
		karpv1.WellKnownLabels.Insert(awsLabelPrefix + label)
	}
	for label := range labelColumns {
		karpv1.WellKnownLabels.Insert(awsLabelPrefix + label)
	}
}

// row is one line of the catalog. It remembers the columns that were not numbers.
type row struct {
	columns map[string]string
	err     error
}

func (r *row) number(column string) float64 {
	value, err := strconv.ParseFloat(r.columns[column], 64)
	if err != nil {
		r.err = errors.Join(r.err, fmt.Errorf("column %s: %w", column, err))
	}
	return value
}

func (r *row) integer(column string) int64 { return int64(r.number(column)) }

func readCatalog(path string) ([]*cloudprovider.InstanceType, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(records) < 2 {
		return nil, errors.New("there are no instance types")
	}
	var catalog []*cloudprovider.InstanceType
	for index, record := range records[1:] {
		r := &row{columns: map[string]string{}}
		for position, column := range records[0] {
			r.columns[column] = record[position]
		}
		instanceType, err := r.instanceType()
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", index+2, err)
		}
		instanceType.Allocatable() // Karpenter computes this once and keeps it between passes.
		catalog = append(catalog, instanceType)
	}
	return catalog, nil
}

func (r *row) instanceType() (*cloudprovider.InstanceType, error) {
	name, zones := r.columns["name"], strings.Fields(r.columns["zones"])
	parts := typeName.FindStringSubmatch(name)
	if parts == nil {
		return nil, fmt.Errorf("%q is not the name of an instance type", name)
	}
	onDemand := func() *scheduling.Requirement { return in(karpv1.CapacityTypeLabelKey, karpv1.CapacityTypeOnDemand) }
	requirements := scheduling.NewRequirements(
		onDemand(),
		in(corev1.LabelInstanceTypeStable, name),
		in(corev1.LabelArchStable, r.columns["arch"]),
		in(corev1.LabelOSStable, "linux"),
		in(corev1.LabelTopologyRegion, region),
		in(corev1.LabelTopologyZone, zones...),
		awsLabel("family", parts[1]),
		awsLabel("category", parts[2]),
		awsLabel("generation", parts[3]),
		awsLabel("size", parts[4]),
	)
	for label, column := range labelColumns {
		requirements.Add(awsLabel(label, r.columns[column]))
	}
	var offerings cloudprovider.Offerings
	for _, zone := range zones {
		offerings = append(offerings, &cloudprovider.Offering{
			Requirements: scheduling.NewRequirements(onDemand(), in(corev1.LabelTopologyZone, zone)),
			Price:        r.number("on_demand_usd_per_hour"),
			Available:    true,
		})
	}
	capacity, overhead := r.resources()
	return &cloudprovider.InstanceType{
		Name: name, Requirements: requirements, Offerings: offerings, Capacity: capacity, Overhead: overhead,
	}, r.err
}

// resources describes an AL2023 node with default kubelet settings. It must agree with
// `allocatable` in ../tenon_bench/catalog.py.
func (r *row) resources() (corev1.ResourceList, *cloudprovider.InstanceTypeOverhead) {
	pods := r.integer("enis")*(r.integer("ipv4_per_eni")-1) + 2
	cpu := r.integer("vcpu") * 1000
	memory := r.integer("memory_mib")
	if r.columns["arch"] == "arm64" {
		memory -= 64
	}
	memory -= int64(math.Ceil(float64(memory) * 0.075))

	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(cpu, resource.DecimalSI),
		corev1.ResourceMemory: mebibytes(memory),
		corev1.ResourcePods:   *resource.NewQuantity(pods, resource.DecimalSI),
	}
	if r.columns["gpu_manufacturer"] == "nvidia" {
		capacity["nvidia.com/gpu"] = *resource.NewQuantity(r.integer("gpu_count"), resource.DecimalSI)
	}
	return capacity, &cloudprovider.InstanceTypeOverhead{
		KubeReserved: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(reservedMillicores(cpu), resource.DecimalSI),
			corev1.ResourceMemory: mebibytes(255 + 11*pods),
		},
		EvictionThreshold: corev1.ResourceList{corev1.ResourceMemory: mebibytes(100)},
	}
}

func reservedMillicores(cpu int64) (reserved int64) {
	for _, tier := range []struct{ start, end, basisPoints int64 }{
		{0, 1000, 600}, {1000, 2000, 100}, {2000, 4000, 50}, {4000, cpu, 25},
	} {
		reserved += max(0, min(cpu, tier.end)-tier.start) * tier.basisPoints / 10_000
	}
	return reserved
}

func mebibytes(count int64) resource.Quantity {
	return *resource.NewQuantity(count*mib, resource.BinarySI)
}

func in(key string, values ...string) *scheduling.Requirement {
	return scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...)
}

// awsLabel is absent where the catalog has nothing, which it writes as "" or, for a number, 0.
func awsLabel(label, value string) *scheduling.Requirement {
	if value == "" || value == "0" {
		return scheduling.NewRequirement(awsLabelPrefix+label, corev1.NodeSelectorOpDoesNotExist)
	}
	return in(awsLabelPrefix+label, value)
}
