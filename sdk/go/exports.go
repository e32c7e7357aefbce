package tenon

// The functions of the WIT world. The canonical ABI passes a request of up to 16 scalars as
// parameters, and a longer one by address.

import "unsafe"

//go:wasmexport tenon:policy/metadata@1.1.0#describe
func describe() unsafe.Pointer {
	if registered == nil {
		panic("no policy: call tenon.Register from an init function")
	}
	return retain(registered.describe().lower())
}

//go:wasmexport tenon:policy/metadata@1.1.0#validate
func validate(config, configLen uint32) unsafe.Pointer {
	return answer(text{}, registered.validate(text{config, configLen}.String()))
}

//go:wasmexport tenon:policy/instances@1.1.0#select-instances
func selectInstances(address unsafe.Pointer) unsafe.Pointer {
	request := (*instancesRequestRecord)(address)
	selections, err := registered.instances(request.config.String(), &InstancesRequest{
		Workloads: convert(request.workloads.items(), workloadRecord.lift),
		Catalog:   request.catalog.lift(),
		Data:      dataOf(request.extra),
		Extra:     request.extra.lift(),
	})
	return answer(listOf(convert(selections, Selection.lower)), err)
}

//go:wasmexport tenon:policy/maintenance@1.1.0#check-maintenance
func checkMaintenance(
	config, configLen uint32,
	now int64,
	reason, reasonLen, workloads, workloadsLen, pods, podsLen, extra, extraLen uint32,
) unsafe.Pointer {
	lifted := convert(list[workloadRecord]{workloads, workloadsLen}.items(), workloadRecord.lift)
	permissions, err := registered.maintenance(text{config, configLen}.String(), &MaintenanceRequest{
		Now:       liftTime(now),
		Reason:    text{reason, reasonLen}.String(),
		Workloads: lifted,
		Pods:      liftPods(list[podRecord]{pods, podsLen}, lifted),
		Data:      dataOf(pairs{extra, extraLen}),
		Extra:     pairs{extra, extraLen}.lift(),
	})
	return answer(listOf(convert(permissions, Permission.lower)), err)
}

//go:wasmexport tenon:policy/consolidation@1.1.0#review-consolidation
func reviewConsolidation(
	config, configLen uint32,
	now int64,
	removed, removedLen, added, addedLen uint32,
	savingsPerHour float64,
	workloads, workloadsLen, pods, podsLen, evictions, evictionsLen, extra, extraLen uint32,
) unsafe.Pointer {
	lifted := convert(list[workloadRecord]{workloads, workloadsLen}.items(), workloadRecord.lift)
	verdict, err := registered.consolidation(text{config, configLen}.String(), &ConsolidationRequest{
		Now:            liftTime(now),
		Removed:        convert(list[nodeRecord]{removed, removedLen}.items(), nodeRecord.lift),
		Added:          convert(list[nodeRecord]{added, addedLen}.items(), nodeRecord.lift),
		SavingsPerHour: savingsPerHour,
		Workloads:      lifted,
		Pods:           liftPods(list[podRecord]{pods, podsLen}, lifted),
		RecentEvictions: convert(list[evictionRecord]{evictions, evictionsLen}.items(), func(e evictionRecord) Eviction {
			return Eviction{lifted[e.workload], liftTime(e.at), e.extra.lift()}
		}),
		Data:  dataOf(pairs{extra, extraLen}),
		Extra: pairs{extra, extraLen}.lift(),
	})
	return answer(verdictRecord{approve: verdict.Approve, reason: textOf(verdict.Reason)}, err)
}

//go:wasmexport tenon:policy/pricing@1.1.0#set-prices
func setPrices(address unsafe.Pointer) unsafe.Pointer {
	request := (*pricingRequestRecord)(address)
	prices, err := registered.pricing(request.config.String(), &PricingRequest{
		Catalog: request.catalog.lift(),
		Data:    dataOf(request.extra),
		Extra:   request.extra.lift(),
	})
	return answer(pricesRecord{perHour: listOf(prices)}, err)
}

//go:wasmexport tenon:policy/limits@1.1.0#state-limits
func stateLimits(config, configLen, namespace, namespaceLen, extra, extraLen uint32) unsafe.Pointer {
	limits, err := registered.limits(text{config, configLen}.String(), &LimitsRequest{
		Namespace: text{namespace, namespaceLen}.String(),
		Data:      dataOf(pairs{extra, extraLen}),
		Extra:     pairs{extra, extraLen}.lift(),
	})
	return answer(listOf(convert(limits, Limit.lower)), err)
}

// answer lays out a result<Value, string>. Every Value here is aligned to 4 bytes, like a text.
func answer[Value any](value Value, err error) unsafe.Pointer {
	if err != nil {
		return retain(result[text]{true, textOf(err.Error())})
	}
	return retain(result[Value]{false, value})
}
