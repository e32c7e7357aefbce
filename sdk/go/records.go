package tenon

// The WIT's records as the canonical ABI lays them out, and their conversion to this package's
// types. Go aligns struct fields as the ABI does, so each struct lists its record's fields in order.

import (
	"strconv"
	"time"
)

type entry[Value any] struct {
	key   text
	value Value
}

type pairs list[entry[text]]

func (p pairs) lift() map[string]string {
	if p.length == 0 {
		return nil
	}
	lifted := make(map[string]string, p.length)
	for _, e := range list[entry[text]](p).items() {
		lifted[e.key.String()] = e.value.String()
	}
	return lifted
}

type optionalTime struct {
	present bool
	seconds int64
}

func (t optionalTime) lift() time.Time {
	if !t.present {
		return time.Time{}
	}
	return liftTime(t.seconds)
}

func liftTime(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }

type workloadRecord struct {
	namespace, owner    text
	labels, annotations pairs
	requests            list[entry[uint64]]
	priority            int32
	extra               pairs
}

func (w workloadRecord) lift() *Workload {
	requests := make(map[string]uint64, w.requests.length)
	for _, e := range w.requests.items() {
		requests[e.key.String()] = e.value
	}
	extra := w.extra.lift()
	return &Workload{
		Namespace:   w.namespace.String(),
		Owner:       w.owner.String(),
		Labels:      w.labels.lift(),
		Annotations: w.annotations.lift(),
		Requests:    requests,
		Priority:    int(w.priority),
		Replicas:    replicasOf(extra),
		Deadline:    timeOf(extra["deadline"]),
		Drift:       driftOf(extra),
		Extra:       extra,
	}
}

type podRecord struct {
	name      text
	workload  uint32
	node      text
	startedAt optionalTime
	extra     pairs
}

// liftPods also adds each pod to its workload.
func liftPods(pods list[podRecord], workloads []*Workload) []*Pod {
	return convert(pods.items(), func(p podRecord) *Pod {
		extra := p.extra.lift()
		pod := &Pod{p.name.String(), workloads[p.workload], p.node.String(), p.startedAt.lift(), destinationOf(extra), extra}
		pod.Workload.Pods = append(pod.Workload.Pods, pod)
		return pod
	})
}

type instanceTypeRecord struct {
	name, architecture, cpuManufacturer                           text
	generation, cpuMillis, memoryMiB, gpus                        uint32
	gpuName                                                       text
	gpuMemoryMiB, accelerators, localNVMeGB, networkMbps, ebsMbps uint32
	bareMetal, burstable                                          bool
	extra                                                         pairs
}

func (t instanceTypeRecord) lift() InstanceType {
	return InstanceType{
		Name:            t.name.String(),
		Architecture:    t.architecture.String(),
		CPUManufacturer: t.cpuManufacturer.String(),
		Generation:      int(t.generation),
		CPUMillis:       int(t.cpuMillis),
		MemoryMiB:       int(t.memoryMiB),
		GPUs:            int(t.gpus),
		GPUName:         t.gpuName.String(),
		GPUMemoryMiB:    int(t.gpuMemoryMiB),
		Accelerators:    int(t.accelerators),
		LocalNVMeGB:     int(t.localNVMeGB),
		NetworkMbps:     int(t.networkMbps),
		EBSMbps:         int(t.ebsMbps),
		BareMetal:       t.bareMetal,
		Burstable:       t.burstable,
		Extra:           t.extra.lift(),
	}
}

type catalogRecord struct {
	pool, launcher                                      text
	instanceTypes                                       list[instanceTypeRecord]
	zones, capacityTypes                                list[text]
	offeringTypes, offeringZones, offeringCapacityTypes list[uint32]
	offeringPrices                                      list[float64]
	extra                                               pairs
}

func (c catalogRecord) lift() *Catalog {
	return &Catalog{
		Pool:                  c.pool.String(),
		Launcher:              c.launcher.String(),
		InstanceTypes:         convert(c.instanceTypes.items(), instanceTypeRecord.lift),
		Extra:                 c.extra.lift(),
		zones:                 convert(c.zones.items(), text.String),
		capacityTypes:         convert(c.capacityTypes.items(), text.String),
		offeringTypes:         c.offeringTypes.items(),
		offeringZones:         c.offeringZones.items(),
		offeringCapacityTypes: c.offeringCapacityTypes.items(),
		offeringPrices:        c.offeringPrices.items(),
	}
}

type nodeRecord struct {
	name, pool, instanceType, zone, capacityType text
	pricePerHour                                 float64
	createdAt                                    optionalTime
	extra                                        pairs
}

func (n nodeRecord) lift() Node {
	return Node{
		Name:         n.name.String(),
		Pool:         n.pool.String(),
		InstanceType: n.instanceType.String(),
		Zone:         n.zone.String(),
		CapacityType: n.capacityType.String(),
		PricePerHour: n.pricePerHour,
		CreatedAt:    n.createdAt.lift(),
		Extra:        n.extra.lift(),
	}
}

type evictionRecord struct {
	workload uint32
	at       int64
	extra    pairs
}

type instancesRequestRecord struct {
	config    text
	workloads list[workloadRecord]
	catalog   catalogRecord
	extra     pairs
}

type pricingRequestRecord struct {
	config  text
	catalog catalogRecord
	extra   pairs
}

type settingRecord struct {
	name, kind  text
	required    bool
	description text
	extra       pairs
}

func (s setting) lower() settingRecord {
	return settingRecord{textOf(s.name), textOf(s.kind), s.required, textOf(s.description), pairs{}}
}

type descriptionRecord struct {
	name, version, summary text
	hooks                  list[text]
	settings               list[settingRecord]
	reads                  list[text]
	extra                  pairs
}

func (d description) lower() descriptionRecord {
	return descriptionRecord{
		name:     textOf(d.name),
		version:  textOf(d.version),
		summary:  textOf(d.summary),
		hooks:    listOf(convert(d.hooks, textOf)),
		settings: listOf(convert(d.settings, setting.lower)),
		reads:    listOf(convert(d.reads, textOf)),
	}
}

type selectionRecord struct {
	tiers  list[list[uint32]]
	reason text
	extra  pairs
}

func (s Selection) lower() selectionRecord {
	tiers := convert(s.Tiers, func(tier Tier) list[uint32] { return listOf(tier) })
	var extra []entry[text]
	if s.Scores != nil {
		extra = append(extra, entry[text]{textOf("scores"), decimals(s.Scores)})
	}
	if s.TypeScores != nil {
		extra = append(extra, entry[text]{textOf("type-scores"), decimals(s.TypeScores)})
	}
	return selectionRecord{listOf(tiers), textOf(s.Reason), pairs(listOf(extra))}
}

func decimals(scores []float64) text {
	written := make([]byte, 0, 12*len(scores))
	for i, score := range scores {
		if i > 0 {
			written = append(written, ',')
		}
		written = strconv.AppendFloat(written, score, 'g', 7, 64)
	}
	return text(listOf(written))
}

type permissionRecord struct {
	allow  bool
	until  optionalTime
	reason text
	extra  pairs
}

func (p Permission) lower() permissionRecord {
	return permissionRecord{p.Allow, optionalTime{!p.Until.IsZero(), p.Until.Unix()}, textOf(p.Reason), pairs{}}
}

type verdictRecord struct {
	approve bool
	reason  text
	extra   pairs
}

type pricesRecord struct {
	perHour list[float64]
	extra   pairs
}

type limitRecord struct {
	name  text
	value float64
	extra pairs
}

func (l Limit) lower() limitRecord { return limitRecord{name: textOf(l.Name), value: l.Value} }

type civilTimeRecord struct {
	year                                      int32
	month, day, hour, minute, second, weekday uint8
	offsetSeconds                             int32
	extra                                     pairs
}

// result is result<Value, string>. When it has failed, a text lies in the value's place.
type result[Value any] struct {
	failed bool
	value  Value
}
