package tenon

import "iter"

// InstanceType is a kind of machine, such as m7g.large.
type InstanceType struct {
	Name string
	// Architecture is "amd64" or "arm64".
	Architecture    string
	CPUManufacturer string
	// Generation is 7 for m7g.large, and 0 when the name has none.
	Generation           int
	CPUMillis, MemoryMiB int
	GPUs                 int
	GPUName              string
	// GPUMemoryMiB is per GPU.
	GPUMemoryMiB         int
	Accelerators         int
	LocalNVMeGB          int
	NetworkMbps, EBSMbps int
	BareMetal, Burstable bool
	Extra                map[string]string
}

// Offering is an instance type in a zone with a capacity type.
type Offering struct {
	// ID is the offering's index in the catalog.
	ID                 uint32
	Type               *InstanceType
	Zone, CapacityType string
	// Price is in dollars per hour.
	Price float64
}

// Tier is the IDs of equally preferred offerings.
type Tier []uint32

// Catalog is what one pool can launch.
type Catalog struct {
	Pool, Launcher string
	InstanceTypes  []InstanceType
	Extra          map[string]string

	zones, capacityTypes                                []string
	offeringTypes, offeringZones, offeringCapacityTypes []uint32
	offeringPrices                                      []float64
}

// Len is the number of offerings.
func (c *Catalog) Len() int { return len(c.offeringPrices) }

// Offering looks an offering up by its ID.
func (c *Catalog) Offering(id uint32) Offering {
	return Offering{
		ID:           id,
		Type:         &c.InstanceTypes[c.offeringTypes[id]],
		Zone:         c.zones[c.offeringZones[id]],
		CapacityType: c.capacityTypes[c.offeringCapacityTypes[id]],
		Price:        c.offeringPrices[id],
	}
}

// Offerings yields every offering, in order.
func (c *Catalog) Offerings() iter.Seq[Offering] {
	return func(yield func(Offering) bool) {
		for id := range uint32(c.Len()) {
			if !yield(c.Offering(id)) {
				return
			}
		}
	}
}

// Where gives the offerings that pass a test.
func (c *Catalog) Where(keep func(Offering) bool) Tier {
	var tier Tier
	for offering := range c.Offerings() {
		if keep(offering) {
			tier = append(tier, offering.ID)
		}
	}
	return tier
}

// WhereType is like Where, but faster: it tests each instance type once.
func (c *Catalog) WhereType(keep func(*InstanceType) bool) Tier {
	kept := make([]bool, len(c.InstanceTypes))
	for i := range c.InstanceTypes {
		kept[i] = keep(&c.InstanceTypes[i])
	}
	tier := make(Tier, 0, c.Len())
	for id, ofType := range c.offeringTypes {
		if kept[ofType] {
			tier = append(tier, uint32(id))
		}
	}
	return tier
}
